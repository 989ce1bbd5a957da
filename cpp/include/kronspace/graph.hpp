// The Gaussian graph on the samples, and its Laplacians' products with them.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "kronspace/product.hpp"

namespace kronspace {

namespace detail {

template <class T>
Vector<T> squared_norms(View<const T> X) {
  Vector<T> norms(X.rows);
  parallel_for(chunks(X.rows, X.cols),
               [&](Index i) { norms[i] = span(X.row(i), X.cols).square().sum(); });
  return norms;
}

/// Turn one sample's inner products with the first `count` others into squared distances.
template <class T>
void to_squared_distances(T* row, Index count, T norm, const Vector<T>& others) {
  span(row, count) = (norm + others.head(count) - T(2) * span(row, count)).max(T(0));
}

/// exp(-d^2 / 2 sigma^2). Weights too small to matter stop short of the slow subnormal numbers.
template <class Distances>
auto gaussian(const Distances& squared, double sigma) {
  using T = typename Distances::Scalar;
  const T rate =
      static_cast<T>(std::min<double>(0.5 / sigma / sigma, std::numeric_limits<T>::max()));
  return (-(squared * rate).min(std::is_same_v<T, float> ? T(60) : T(500))).exp();
}

}  // namespace detail

/// Entry (i, j) is |A_i - B_j|^2, or its Gaussian weight if `sigma` is given. Rows are contiguous
/// and should be centred, or the distances drown in the norms.
template <class T>
Matrix<T> pairwise(View<const T> A, View<const T> B, std::optional<double> sigma) {
  const Vector<T> a_norms = detail::squared_norms(A), b_norms = detail::squared_norms(B);
  Matrix<T> out = product(A, B.transposed());
  parallel_for(chunks(A.rows, B.rows), [&](Index i) {
    T* const row = view(out).row(i);
    detail::to_squared_distances(row, B.rows, a_norms[i], b_norms);
    if (sigma) span(row, B.rows) = detail::gaussian(span(row, B.rows), *sigma);
  });
  return out;
}

/// Z with sym(X^T Z) = X^T M X, and so for every mode's scatter, where M is a scaled Laplacian.
/// Z is made from the lower triangle of M, which is half the work of M X.
template <class T>
struct LaplacianProduct {
  Matrix<T> Z;
  double trace = 0;  ///< of X^T M X
};

template <class T>
struct LaplacianProducts {
  LaplacianProduct<T> total;   ///< M = L / N^2
  LaplacianProduct<T> within;  ///< M = L_w / N
  double sigma = 0;
};

namespace detail {

/// The lower triangle of squared distances, as panels of rows. It keeps the panels that fit its
/// budget, and computes the others each time that they are asked for.
template <class T>
class DistancePanels {
 public:
  const Chunks range;

  DistancePanels(View<const T> X, Index budget_bytes)
      : range{X.rows, round_up(ceil_div(X.rows, ceil_div(X.rows, 768)), 24)},
        X_(X),
        norms_(squared_norms(X)),
        budget_(budget_bytes / Index(sizeof(T))),
        kept_(range.count()) {}

  /// Row r holds the distances of sample first + r to the samples before it.
  View<T> operator[](Index panel) {
    const Index first = range.first(panel), rows = range.length(panel), cols = first + rows;
    const Index step = round_up(cols, 2 * cache_line / sizeof(T)) + cache_line / sizeof(T);
    if (kept_[panel].size() > 0) return view(kept_[panel]).block(0, 0, rows, cols);

    const bool keep = rows * step <= budget_;
    if (keep) {
      budget_ -= rows * step;
      kept_[panel] = uninitialized<T>(rows, step);
    } else if (passing_.size() == 0) {
      passing_ = uninitialized<T>(range.step, X_.rows + 3 * cache_line);
    }
    const View<T> D{(keep ? kept_[panel] : passing_).data(), rows, cols, step};
    parallel_multiply(X_.row_range(first, rows), X_.row_range(0, cols).transposed(), D,
                      Triangles::lower_result(first));
    parallel_for(chunks(rows, cols), [&](Index r) {
      to_squared_distances(D.row(r), first + r, norms_[first + r], norms_);
    });
    return D;
  }

  double mean_distance() {
    Vector<double> sums(X_.rows);
    for (Index panel = 0; panel < range.count(); ++panel) {
      const View<T> D = (*this)[panel];
      const Index first = range.first(panel);
      parallel_for(chunks(D.rows, D.cols),
                   [&](Index r) { sums[first + r] = span(D.row(r), first + r).sqrt().sum(); });
    }
    return 2 * sums.sum() / X_.rows / (X_.rows - 1);
  }

 private:
  View<const T> X_;
  Vector<T> norms_;
  Index budget_;
  std::vector<Matrix<T>> kept_;
  Matrix<T> passing_;
};

/// The degrees of a graph's nodes, and each one's sum of w_ij d_ij^2 over j < i.
struct NodeSums {
  Vector<double> degrees, spread;

  explicit NodeSums(Index n) : degrees(Vector<double>::Zero(n)), spread(Vector<double>::Zero(n)) {}
};

/// With Z = tril(W) X on entry, make Z_i = scale_i (degree_i X_i - 2 Z_i), and the trace.
template <class T>
void finish(LaplacianProduct<T>& product, View<const T> X, const NodeSums& sums,
            const Vector<double>& scale) {
  parallel_for(chunks(X.rows, X.cols), [&](Index i) {
    const T own = static_cast<T>(scale[i] * sums.degrees[i]), others = static_cast<T>(2 * scale[i]);
    T* const z = &product.Z(i, 0);
    for (Index j = 0; j < X.cols; ++j) z[j] = own * X.row(i)[j] - others * z[j];
  });
  product.trace = (scale * sums.spread).sum();
}

}  // namespace detail

/// Both Laplacians' products, for at least two centred samples, sorted by class, in contiguous
/// rows. Without `sigma`, it is half the mean distance.
template <class T>
LaplacianProducts<T> laplacian_products(View<const T> X, const std::vector<Index>& class_sizes,
                                        std::optional<double> sigma, Index budget_bytes) {
  const Index n = X.rows;
  std::vector<Index> class_start;  // of each sample
  Vector<double> within_scale(n);
  for (Index size : class_sizes) {
    const Index start = class_start.size();
    within_scale.segment(start, size) = 1.0 / n / size;
    class_start.insert(class_start.end(), size, start);
  }

  detail::DistancePanels<T> distances(X, sigma ? 0 : budget_bytes);
  LaplacianProducts<T> out{{uninitialized<T>(n, X.cols)}, {uninitialized<T>(n, X.cols)}};
  out.sigma = sigma ? *sigma : distances.mean_distance() / 2;
  detail::NodeSums total(n), within(n);

  for (Index panel = 0; panel < distances.range.count(); ++panel) {
    const View<T> W = distances[panel];
    const Index first = distances.range.first(panel);

    // Distances become weights, in place. A weight adds to the degrees of both its ends.
    struct Degrees {
      Vector<T> total, within;
    };
    parallel_reduce(
        Chunks{W.rows, 48}, 2 * W.cols * sizeof(T), [&] { return Vector<T>(W.cols); },
        [&](Vector<T>& row_weights, Index top, Index rows) {
          Degrees part{Vector<T>::Zero(W.cols), Vector<T>::Zero(W.cols)};
          for (Index r = top; r < top + rows; ++r) {
            const Index i = first + r;
            auto row = span(W.row(r), W.cols);
            row_weights.head(i) = detail::gaussian(row.head(i), out.sigma);
            const auto add_edges = [&](Index start, Vector<T>& degrees, Vector<double>& spread) {
              const auto weights = row_weights.segment(start, i - start);
              degrees.segment(start, i - start) += weights;
              degrees[i] += weights.sum();
              spread[i] = (weights * row.segment(start, i - start)).sum();
            };
            add_edges(0, part.total, total.spread);
            add_edges(class_start[i], part.within, within.spread);
            row.head(i) = row_weights.head(i);
            row.tail(W.cols - i).setZero();
          }
          return part;
        },
        [&](const Degrees& part) {
          total.degrees.head(W.cols) += part.total.template cast<double>();
          within.degrees.head(W.cols) += part.within.template cast<double>();
        });

    parallel_multiply<T>(W, X.row_range(0, W.cols), view(out.total.Z).row_range(first, W.rows),
                         Triangles::lower_left(first));

    std::vector<Index> cuts;  // the panel's rows, in runs of one class
    for (Index i = first; i < W.cols; ++i)
      if (i == first || i == class_start[i] || i - cuts.back() == 192) cuts.push_back(i);
    cuts.push_back(W.cols);
    parallel_for({Index(cuts.size()) - 1, 1}, [&](Index run) {
      const Index i = cuts[run], rows = cuts[run + 1] - i;
      const Index start = class_start[i], members = i + rows - start;
      multiply<T>(W.block(i - first, start, rows, members), X.row_range(start, members),
                  view(out.within.Z).row_range(i, rows), false, Triangles::lower_left(i - start));
    });
  }

  detail::finish(out.total, X, total, Vector<double>::Constant(n, 1.0 / n / n));
  detail::finish(out.within, X, within, within_scale);
  return out;
}

}  // namespace kronspace
