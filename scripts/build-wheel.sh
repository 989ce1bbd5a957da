#!/usr/bin/env bash
# Build the sdist and, from it, a repaired manylinux wheel, and check the wheel in a clean
# environment, without and with the extra "photos". Both go to dist/.
# Needs the dependency group "wheel".
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

python3 -m build --outdir built "$root"
auditwheel repair --wheel-dir repaired built/*.whl

python3 -m venv clean
(
  unset PYTHONPATH CC CXX
  export PATH=$work/clean/bin # so there is no compiler
  pip install --quiet --only-binary :all: repaired/*manylinux*.whl
  python "$root/scripts/check_install.py"
  pip install --quiet --only-binary :all: "$(echo repaired/*manylinux*.whl)[photos]"
  python "$root/scripts/check_install.py" --photos
)

mkdir -p "$root/dist"
mv -v built/*.tar.gz repaired/*.whl "$root/dist"
