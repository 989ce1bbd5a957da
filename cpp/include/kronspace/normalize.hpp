// Rescaling each sample by itself: to unit length, or to a flat histogram.
#pragma once

#include <array>
#include <cmath>

#include "kronspace/samples.hpp"
#include "kronspace/threads.hpp"

namespace kronspace {

/// Scale a vector to unit length, whatever its magnitude. Returns false for a vector of zeros.
template <class T>
bool scale_to_unit(T* values, Index size) {
  auto x = span(values, size);
  T square = x.square().sum();
  if (!(square > T(1e-25) && square < T(1e25))) {  // the squares may have left T's range
    const T largest = x.abs().template maxCoeff<Eigen::PropagateNaN>();
    if (largest == 0) return false;
    x /= largest;
    square = x.square().sum();
  }
  x *= 1 / std::sqrt(square);
  return true;
}

/// Each sample at unit length; zeros stay zeros. With `mark_zeros` they point along an extra last
/// axis instead, so that Euclidean distance orders all samples as their cosine does.
template <class T>
Matrix<T> unit_length(const Samples& X, bool mark_zeros = false) {
  Matrix<T> out = uninitialized<T>(X.n, X.size + mark_zeros);
  parallel_for(chunks(X.n, X.size), [&](Index i) {
    X.read<T>(i, nullptr, &out(i, 0));
    const bool scaled = scale_to_unit(&out(i, 0), X.size);
    if (mark_zeros) out(i, X.size) = !scaled;
  });
  return out;
}

/// Each value becomes the share of its sample's values that are no greater. A sample that is not
/// finite becomes NaN.
template <class T>
Matrix<T> equalize(const Samples& X) {
  Matrix<T> out = uninitialized<T>(X.n, X.size);
  parallel_for(
      chunks(X.n, X.size), [&] { return Vector<T>(X.size); },
      [&](Vector<T>& sorted, Index first, Index count) {
        for (Index i = first; i < first + count; ++i) {
          auto x = span(&out(i, 0), X.size);
          if (const auto* bytes = std::get_if<const std::uint8_t*>(&X.data)) {
            const std::uint8_t* const pixels = *bytes + i * X.size;
            std::array<Index, 256> counts{};
            std::array<T, 256> shares;
            for (Index j = 0; j < X.size; ++j) ++counts[pixels[j]];
            for (Index level = 0, at_most = 0; level < 256; ++level)
              shares[level] = T(at_most += counts[level]) / X.size;
            for (Index j = 0; j < X.size; ++j) x[j] = shares[pixels[j]];
            continue;
          }
          X.read<T>(i, nullptr, x.data());
          if (!x.allFinite()) {
            x = std::numeric_limits<T>::quiet_NaN();
          } else {
            sorted = x;
            T *begin = sorted.data(), *end = begin + X.size;
            std::sort(begin, end);
            for (T& value : x) value = T(std::upper_bound(begin, end, value) - begin) / X.size;
          }
        }
      });
  return out;
}

}  // namespace kronspace
