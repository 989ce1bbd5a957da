// Sums over samples, and samples less their centres.
#pragma once

#include "kronspace/samples.hpp"
#include "kronspace/threads.hpp"

namespace kronspace {

namespace detail {

template <int Count, class Stored>
void add_moments(const Stored* __restrict x, Index size, const double* __restrict origin,
                 double* __restrict sums, double* __restrict squares) {
  for (Index j = 0; j < size; ++j) {
    double sum = sums[j], square = squares[j];
    KRONSPACE_UNROLL
    for (int i = 0; i < Count; ++i) {
      const double difference = x[i * size + j] - origin[j];
      sum += difference;
      square += difference * difference;
    }
    sums[j] = sum;
    squares[j] = square;
  }
}

}  // namespace detail

/// Two rows: the sums of X_i - origin and of its squares, entry by entry.
inline Matrix<double> moments(const Samples& X, const double* origin) {
  Matrix<double> total = Matrix<double>::Zero(2, X.size);
  parallel_reduce(
      chunks(X.n, X.size, std::max<Index>(1 << 16, 32 * X.size)), total.size() * sizeof(double),
      [] { return 0; },
      [&](int, Index first, Index count) {
        Matrix<double> part = Matrix<double>::Zero(2, X.size);
        double *sums = part.data(), *squares = sums + X.size;
        std::visit(
            [&](auto* x) {
              Index i = first;
              for (; i + 4 <= first + count; i += 4)
                detail::add_moments<4>(x + i * X.size, X.size, origin, sums, squares);
              for (; i < first + count; ++i)
                detail::add_moments<1>(x + i * X.size, X.size, origin, sums, squares);
            },
            X.data);
        return part;
      },
      [&](const Matrix<double>& part) { total += part; });
  return total;
}

/// Whether no value is NaN or infinite.
template <class T>
bool all_finite(const T* values, Index count) {
  std::atomic<bool> finite{true};
  const Chunks range = chunks(count, 1, 1 << 16);
  parallel_for({range.count(), 1}, [&](Index task) {
    if ((span(values + range.first(task), range.length(task)) * T(0)).sum() != 0) finite = false;
  });
  return finite;
}

/// Row c is the sum of X_i - origin over the samples with label c.
inline Matrix<double> class_sums(const Samples& X, const double* origin, const Index* labels,
                                 Index n_classes) {
  Matrix<double> sums = Matrix<double>::Zero(n_classes, X.size);
  const Chunks columns{X.size, std::max<Index>(128, ceil_div(X.size, max_threads()))};
  parallel_for(
      columns, [&] { return Vector<double>(columns.step); },
      [&](Vector<double>& values, Index first, Index count) {
        for (Index i = 0; i < X.n; ++i) {
          X.read_values(i * X.size + first, count, origin + first, values.data());
          span(&sums(labels[i], first), count) += values.head(count);
        }
      });
  return sums;
}

/// Row i is X[rows[i]] - centers[labels[i]]. Null `rows` is 0, 1, 2, ...; null `labels` is all 0.
template <class T>
Matrix<T> residuals(const Samples& X, const T* centers, const Index* labels, const Index* rows,
                    Index n_rows) {
  Matrix<T> out = uninitialized<T>(n_rows, X.size);
  parallel_for(chunks(n_rows, X.size), [&](Index i) {
    X.read(rows ? rows[i] : i, centers + (labels ? labels[i] : 0) * X.size, &out(i, 0));
  });
  return out;
}

}  // namespace kronspace
