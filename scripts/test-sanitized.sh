#!/usr/bin/env bash
# Run pytest, with these arguments, on kernels built by GCC with AddressSanitizer and UBSan.
# Needs kronspace[test] installed: its modules serve for all instruction sets but the one in use.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

isa=$(python3 -c 'from kronspace import _core; print(_core.ISA)')
installed=$(python3 -c 'import kronspace; print(*kronspace.__path__)')
CMAKE_ARGS="-DKRONSPACE_SANITIZE=ON -DKRONSPACE_ISAS=$isa" SKBUILD_INSTALL_STRIP=false \
  python3 -m pip install --quiet --no-deps --target "$work" .
for module in "$installed"/_kernels_*; do
  [ -e "$work/kronspace/${module##*/}" ] || cp "$module" "$work/kronspace"
done

# Python is not built with ASan, so its runtime is preloaded, with the C++ library whose exceptions
# it wraps. Python frees little at exit, so leaks are not sought.
sanitized() {
  PYTHONPATH=$work \
    LD_PRELOAD="$(g++ -print-file-name=libasan.so) $(g++ -print-file-name=libstdc++.so)" \
    ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:malloc_context_size=2 \
    UBSAN_OPTIONS=print_stacktrace=1 \
    python3 "$@"
}
grep --quiet __asan_report "$(sanitized -c 'from kronspace import _core; print(_core._kernels.__file__)')"
sanitized -m pytest --capture=sys -p no:cacheprovider "$@" # a report goes straight to stderr
