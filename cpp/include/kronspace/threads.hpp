// Parallel loops that pass exceptions on, can be interrupted, and add up in a fixed order.
#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <optional>

#include "kronspace/simd.hpp"

#if defined(_OPENMP)
#include <omp.h>
#endif

namespace kronspace {

/// If set, the thread that set it calls it between tasks. It stops the loop by throwing.
inline thread_local void (*check_interrupt)() = nullptr;

inline int max_threads() {
#if defined(_OPENMP)
  return omp_get_max_threads();
#else
  return 1;
#endif
}

/// Let the worker threads go. With GCC's runtime, a forked child hangs unless this is done first.
inline void release_threads() {
#if defined(_OPENMP) && defined(__GNUC__) && !defined(__clang__)
  omp_pause_resource_all(omp_pause_soft);
#endif
}

/// The range 0..size, cut into tasks of `step`.
struct Chunks {
  Index size, step;

  Index count() const { return ceil_div(size, step); }
  Index first(Index task) const { return task * step; }
  Index length(Index task) const { return std::min(step, size - first(task)); }
};

/// Cut `n` items of `item_size` values each into tasks that are worth a thread's while: about 32
/// of them, of `least` to `most` values. The cut does not depend on the number of threads.
inline Chunks chunks(Index n, Index item_size, Index least = 1 << 14, Index most = 1 << 20) {
  item_size = std::max<Index>(item_size, 1);
  return {n, ceil_div(std::clamp(n * item_size / 32, least, std::max(least, most)), item_size)};
}

namespace detail {

/// Holds the first exception of a parallel region, after which the rest of its work is skipped.
class Failure {
 public:
  template <class Work>
  void attempt(Work&& work) noexcept {
    if (failed_) return;
    try {
      if (check_interrupt) check_interrupt();
      work();
    } catch (...) {
      if (!failed_.exchange(true)) exception_ = std::current_exception();
    }
  }
  void rethrow() const {
    if (exception_) std::rethrow_exception(exception_);
  }

 private:
  std::atomic<bool> failed_{false};
  std::exception_ptr exception_;
};

}  // namespace detail

/// Call body(state, first, length) on every chunk. Each thread has its own state = make_state().
template <class MakeState, class Body>
void parallel_for(Chunks range, MakeState make_state, Body body) {
  detail::Failure failure;
  const Index tasks = range.count();
#pragma omp parallel if (tasks > 1)
  {
    std::optional<decltype(make_state())> state;
#pragma omp for schedule(dynamic) nowait
    for (Index task = 0; task < tasks; ++task)
      failure.attempt([&] {
        if (!state) state.emplace(make_state());
        body(*state, range.first(task), range.length(task));
      });
  }
  failure.rethrow();
}

/// Call body(i) for every i in the range.
template <class Body>
void parallel_for(Chunks range, Body body) {
  parallel_for(
      range, [] { return 0; },
      [&](int, Index first, Index length) {
        for (Index i = first; i < first + length; ++i) body(i);
      });
}

/// As parallel_for, and merge(state) follows each chunk, one at a time and in the chunks' order.
/// So a sum has the same bits at any number of threads.
template <class MakeState, class Body, class Merge>
void parallel_reduce(Chunks range, MakeState make_state, Body body, Merge merge) {
  detail::Failure failure;
  const Index tasks = range.count();
#pragma omp parallel if (tasks > 1)
  {
    std::optional<decltype(make_state())> state;
#pragma omp for schedule(dynamic) ordered nowait
    for (Index task = 0; task < tasks; ++task) {
      failure.attempt([&] {
        if (!state) state.emplace(make_state());
        body(*state, range.first(task), range.length(task));
      });
#pragma omp ordered
      failure.attempt([&] { merge(*state); });
    }
  }
  failure.rethrow();
}

}  // namespace kronspace
