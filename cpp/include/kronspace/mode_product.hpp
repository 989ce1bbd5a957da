// Mode products: samples times one factor along each of their axes.
#pragma once

#include <optional>

#include "kronspace/product.hpp"
#include "kronspace/samples.hpp"

namespace kronspace {

/// One (size, rank) matrix a mode, or nothing for a mode that is left whole.
using Factors = std::vector<std::optional<Matrix<double>>>;

/// The mode products to apply to every sample, in their cheapest order.
template <class T>
struct Projection {
  /// Takes (outer, size, inner) to (outer, rank, inner). With no factor it gives (outer, inner,
  /// size).
  struct Step {
    Index outer, size, inner, rank;
    Vector<T> factor;

    bool transposes() const { return factor.size() == 0; }
  };

  std::vector<Step> steps;
  Index sample_size, core_size;
  Index batch;  ///< samples to take at once: few enough to stay in cache, enough to fill the tiles

  /// With `free_mode`, that mode is left whole and moved last, so that the core's rows are its
  /// fibres.
  Projection(const Shape& shape, const Factors& factors,
             std::optional<Index> free_mode = std::nullopt)
      : sample_size(volume(shape)) {
    Pending pending;
    for (const auto& factor : factors) pending.push_back(factor ? &*factor : nullptr);
    if (free_mode) pending[*free_mode] = nullptr;
    const Index row = free_mode ? shape[*free_mode] : shape.back();
    batch = std::max({Index{1}, Index(16384 / sizeof(T)) / sample_size,
                      row > 128 ? block_depth / (sample_size / row) : 1});

    Shape core = shape;
    steps = products(core, pending);
    core_size = volume(core);
    if (!free_mode || step(shape, *free_mode).inner == 1) return;
    if (step(core, *free_mode).inner > 1) steps.push_back(step(core, *free_mode));

    // Moving the mode first transposes more values, but the products then run along its fibres.
    // Else they may run along a rank, which is short and seldom fills its packets.
    Shape moved = shape;
    move_last(moved, *free_mode);
    move_last(pending, *free_mode);
    std::vector<Step> other = products(moved, pending);
    other.insert(other.begin(), step(shape, *free_mode));
    if (cost(other) < cost(steps)) steps = std::move(other);
  }

  bool transposes_first() const { return !steps.empty() && steps[0].transposes(); }

 private:
  using Pending = std::vector<const Matrix<double>*>;

  template <class Items>
  static void move_last(Items& items, Index k) {
    std::rotate(items.begin() + k, items.begin() + k + 1, items.end());
  }

  /// The steps that apply the pending factors. `shape` becomes that of the core.
  static std::vector<Step> products(Shape& shape, Pending pending) {
    std::vector<Step> steps;
    for (Index k; (k = cheapest(shape, pending)) >= 0; pending[k] = nullptr) {
      Step& product = steps.emplace_back(step(shape, k));
      shape[k] = product.rank = pending[k]->cols();
      product.factor = padded_copy<T>(pending[k]->data(), pending[k]->size());
    }
    return steps;
  }

  /// The time that steps take, in multiplications of packets.
  static Index cost(const std::vector<Step>& steps) {
    constexpr Index W = width<T>, per_transposed_packet = 5;
    Index total = 0;
    for (const Step& step : steps) {
      const auto& [outer, size, inner, rank, factor] = step;
      if (step.transposes())
        total += outer * round_up(size, W) * ceil_div(inner, W) * per_transposed_packet;
      else
        total += outer * size * (inner == 1 ? ceil_div(rank, W) : rank * ceil_div(inner, W));
    }
    return total;
  }

  static Step step(const Shape& shape, Index k) {
    const auto mode = shape.begin() + k;
    return {volume(shape.begin(), mode), *mode, volume(mode + 1, shape.end()), *mode, {}};
  }

  /// The pending mode that removes most values for each vector operation, or -1.
  static Index cheapest(const Shape& shape, const Pending& pending) {
    Index best = -1;
    double best_gain = 0;
    for (Index k = 0; k < Index(shape.size()); ++k) {
      if (!pending[k]) continue;
      const Index rank = pending[k]->cols(), inner = step(shape, k).inner;
      const Index run = inner > 1 ? inner : rank;
      const double gain = (1.0 / rank - 1.0 / shape[k]) * run / round_up(run, width<T>);
      if (best < 0 || gain > best_gain) best = k, best_gain = gain;
    }
    return best;
  }
};

/// Whether a product is large enough to repay packing its right operand.
inline bool worth_packing(Index rows, Index depth, Index cols) {
  return rows >= 48 && depth * cols > 128 * 128;
}

namespace detail {

/// One thread's workspace to apply a Projection.
template <class T>
class Projector {
 public:
  explicit Projector(const Projection<T>& plan) : plan_(plan) {
    for (const auto& step : plan.steps)
      results_.push_back(padded_buffer<T>(plan.batch * step.outer * step.rank * step.inner));
  }

  /// The cores of up to `batch` samples, valid until the next call. A readable vector follows both.
  /// A plan that transposes first can subtract a padded `center` in the same pass.
  const T* operator()(const T* in, Index count, Prefetch& next, const T* center = nullptr) {
    assert(!center || plan_.transposes_first());
    for (std::size_t s = 0; s < results_.size(); ++s, center = nullptr) {
      const auto& [outer, size, inner, rank, factor] = plan_.steps[s];
      const View<const T> U{factor.data(), size, rank, rank};
      const Index slices = count * outer;
      T* const out = results_[s].data();
      if (inner == 1) {
        times({in, slices, size, size}, U, {out, slices, rank, rank}, next);
      } else {
        for (Index i = 0; i < slices; ++i) {
          const View<const T> slice{in + i * size * inner, size, inner, inner};
          T* const to = out + i * rank * inner;
          if (plan_.steps[s].transposes())
            transpose_padded<T>(slice, {to, inner, size, size},
                                center ? center + i % outer * size * inner : nullptr);
          else
            times(U.transposed(), slice, {to, rank, inner, inner}, next);
        }
      }
      in = out;
    }
    return in;
  }

 private:
  static void times(View<const T> A, View<const T> B, View<T> C, Prefetch& next) {
    if (worth_packing(A.rows, A.cols, B.cols))
      multiply(A, B, C);
    else
      multiply_padded(A, B, C, false, next);
  }

  const Projection<T>& plan_;
  std::vector<Vector<T>> results_;
};

}  // namespace detail

/// Row i is (X_i - center) with every mode projected, in C order. `center` may be null.
template <class T>
Matrix<T> project(const Samples& X, const T* center, const Factors& factors) {
  Projection<T> plan(X.shape, factors);
  plan.batch = std::clamp<Index>(X.n, 1, plan.batch);
  Matrix<T> cores = uninitialized<T>(X.n, plan.core_size);
  parallel_for(
      chunks(X.n, X.size, std::max<Index>(1 << 14, plan.batch * X.size)),
      [&] { return std::pair(padded_buffer<T>(plan.batch * X.size), detail::Projector<T>(plan)); },
      [&](auto& workspace, Index first, Index length) {
        auto& [buffer, projector] = workspace;
        for (Index i = first; i < first + length; i += plan.batch) {
          const Index count = std::min(plan.batch, first + length - i);
          Prefetch next = X.prefetch_of(i + count, plan.batch);
          const T* batch = projector(X.fetch(i, count, center, buffer.data()), count, next);
          std::copy_n(batch, count * plan.core_size, &cores(i, 0));
        }
      });
  return cores;
}

}  // namespace kronspace
