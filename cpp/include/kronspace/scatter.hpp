// A mode's scatter matrix, summed over samples, with the other modes projected.
#pragma once

#include "kronspace/mode_product.hpp"

namespace kronspace {

/// What is summed: w_i A_i B_i^T, made symmetric. A_i is the mode's unfolding of X_i - center with
/// the other modes projected, and B_i is the same of Z_i.
template <class T>
struct ScatterTerms {
  const Samples& X;
  const T* center = nullptr;        ///< null for 0
  const Samples* Z = nullptr;       ///< null for B_i = A_i
  const double* weights = nullptr;  ///< null for 1
};

namespace detail {

/// One thread's workspace to add up one mode's scatter.
template <class T>
class ModeScatter {
 public:
  /// With `centers`, it is given samples that are not yet centred.
  ModeScatter(const Projection<T>& plan, const ScatterTerms<T>& terms, bool centers)
      : core_size_(plan.core_size), left_(plan) {
    if (centers) center_ = padded_copy<T>(terms.center, plan.sample_size);
    if (terms.Z) right_.emplace(plan);
    if (terms.weights) weighted_ = padded_buffer<T>(plan.batch * core_size_);
  }

  /// Add `count` samples to `sum`, whose rows are padded to whole vectors, or start it anew with
  /// them. Without Z only its lower triangle is defined.
  void add(const T* x, const T* z, const double* weights, Index count, Matrix<T>& sum, bool anew,
           Prefetch& next_x, Prefetch& next_z) {
    const T* a = left_(x, count, next_x, center_.size() ? center_.data() : nullptr);
    const T* b = z ? (*right_)(z, count, next_z) : a;
    if (weights) {
      for (Index i = 0; i < count; ++i)
        weighted_.segment(i * core_size_, core_size_) =
            static_cast<T>(weights[i]) * span(b + i * core_size_, core_size_);
      b = weighted_.data();
    }
    const Index size = sum.rows(), fibres = count * core_size_ / size;
    const View<const T> A{a, size, fibres, 1, size}, B{b, fibres, size, size};
    const View<T> S = view(sum).block(0, 0, size, size);
    if (size > 128) {
      multiply(A, B, S, !anew, z ? Triangles{} : Triangles::lower_result());
      return;
    }
    for (Index k = 0, depth; k < fibres; k += depth, anew = false) {
      depth = next_piece(fibres - k, 128);
      // Without Z the sum is symmetric, so each band of rows stops at the diagonal.
      for (Index i = 0, rows; i < size; i += rows) {
        rows = z ? size : std::min(std::max<Index>(width<T>, 4), size - i);
        multiply_padded(A.block(i, k, rows, depth), B.row_range(k, depth),
                        S.block(i, 0, rows, i + rows), !anew,
                        next_x.bytes > next_z.bytes ? next_x : next_z);
      }
    }
  }

 private:
  Index core_size_;
  Projector<T> left_;
  std::optional<Projector<T>> right_;
  Vector<T> center_, weighted_;
};

}  // namespace detail

/// The scatter of each of `modes`, in one pass over the samples. A mode's own factor is ignored.
/// Products are in T, and the sums of chunks of samples are added up in double.
template <class T>
std::vector<Matrix<double>> scatters(const ScatterTerms<T>& terms, const Factors& factors,
                                     const std::vector<Index>& modes) {
  const Samples& X = terms.X;
  std::vector<Projection<T>> plans;
  std::vector<Matrix<double>> totals;
  Index batch = 1, min_values = 1 << 15, bytes = 0;
  for (Index mode : modes) {
    const Index size = X.shape[mode];
    batch = std::max(batch, plans.emplace_back(X.shape, factors, mode).batch);
    min_values = std::max(min_values, size * 512);  // enough fibres to repay a merge
    bytes += size * size * sizeof(T);
    totals.push_back(Matrix<double>::Zero(size, size));
  }
  batch = std::clamp<Index>(X.n, 1, batch);
  for (auto& plan : plans) plan.batch = batch;
  // Centring while transposing saves a pass over each sample.
  const bool fused = terms.center && plans.size() == 1 && plans[0].transposes_first();

  struct Workspace {
    Vector<T> x, z;
    std::vector<detail::ModeScatter<T>> scatters;
  };
  parallel_reduce(
      chunks(X.n, X.size, min_values, 1 << 18), bytes,
      [&] {
        Workspace workspace{
            padded_buffer<T>(batch * X.size), padded_buffer<T>(terms.Z ? batch * X.size : 0), {}};
        for (const auto& plan : plans) workspace.scatters.emplace_back(plan, terms, fused);
        return workspace;
      },
      [&](Workspace& workspace, Index first, Index length) {
        std::vector<Matrix<T>> parts;
        for (const auto& S : totals) parts.emplace_back(S.rows(), round_up(S.rows(), width<T>));
        for (Index i = first; i < first + length; i += batch) {
          const Index count = std::min(batch, first + length - i);
          const T* x = X.fetch(i, count, fused ? nullptr : terms.center, workspace.x.data());
          const T* z =
              terms.Z ? terms.Z->template fetch<T>(i, count, nullptr, workspace.z.data()) : nullptr;
          Prefetch next_x = X.prefetch_of(i + count, batch), next_z;
          if (terms.Z) next_z = terms.Z->prefetch_of(i + count, batch);
          const double* weights = terms.weights ? terms.weights + i : nullptr;
          for (std::size_t m = 0; m < modes.size(); ++m)
            workspace.scatters[m].add(x, z, weights, count, parts[m], i == first, next_x, next_z);
        }
        return parts;
      },
      [&](const std::vector<Matrix<T>>& parts) {
        for (std::size_t m = 0; m < modes.size(); ++m)
          for (Index i = 0; i < totals[m].rows(); ++i) {
            const Index count = terms.Z ? totals[m].cols() : i + 1;
            span(&totals[m](i, 0), count) += span(&parts[m](i, 0), count).template cast<double>();
          }
      });

  for (Matrix<double>& S : totals) {
    if (terms.Z)
      S = ((S + S.transpose()) / 2).eval();
    else
      mirror_lower(view(S));
  }
  return totals;
}

}  // namespace kronspace
