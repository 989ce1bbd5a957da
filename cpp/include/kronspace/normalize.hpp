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

namespace detail {

template <class T>
void equalize_bytes(const std::uint8_t* x, Index size, T* out) {
  std::array<Index, 256> counts{};
  std::array<T, 256> shares;
  for (Index j = 0; j < size; ++j) ++counts[x[j]];
  for (Index level = 0, at_most = 0; level < 256; ++level)
    shares[level] = T(at_most += counts[level]) / size;
  for (Index j = 0; j < size; ++j) out[j] = shares[x[j]];
}

/// Sorts finite values into buckets of equal width, most of which then hold one value or its
/// copies.
template <class T>
class Equalizer {
 public:
  explicit Equalizer(Index size)
      : sorted_(size), bucket_(size), owner_(size), start_(4 * size + 1) {}

  void operator()(T* x) {
    const Index size = sorted_.size();
    const double low = span(x, size).minCoeff() / 2.0, high = span(x, size).maxCoeff() / 2.0;
    const double scale = std::min((4 * size - 1) / (high - low), 1e300);
    start_.setZero();
    for (Index j = 0; j < size; ++j) ++start_[bucket_[j] = Index((x[j] / 2.0 - low) * scale)];
    std::partial_sum(start_.begin(), start_.end(), start_.begin());
    for (Index j = 0; j < size; ++j) {
      const Index place = --start_[bucket_[j]];
      sorted_[place] = x[j];
      owner_[place] = bucket_[j];
    }
    T* const values = sorted_.data();
    for (Index j = 1; j < size; ++j)
      if (values[j] < values[j - 1])  // which happens only within a bucket
        std::sort(values + start_[owner_[j]], values + start_[owner_[j] + 1]);
    for (Index j = 0; j < size; ++j) {
      const T *first = values + start_[bucket_[j]], *last = values + start_[bucket_[j] + 1];
      x[j] = T((last[-1] == x[j] ? last : std::upper_bound(first, last, x[j])) - values) / size;
    }
  }

 private:
  Vector<T> sorted_;
  Vector<Index> bucket_, owner_;  // the bucket of each value, as given and as sorted
  Vector<Index> start_;
};

}  // namespace detail

/// Each value becomes the share of its sample's values that are no greater. A sample that is not
/// finite becomes NaN.
template <class T>
Matrix<T> equalize(const Samples& X) {
  Matrix<T> out = uninitialized<T>(X.n, X.size);
  if (const auto* bytes = std::get_if<const std::uint8_t*>(&X.data)) {
    parallel_for(chunks(X.n, X.size),
                 [&](Index i) { detail::equalize_bytes(*bytes + i * X.size, X.size, &out(i, 0)); });
    return out;
  }
  parallel_for(
      chunks(X.n, X.size), [&] { return detail::Equalizer<T>(X.size); },
      [&](detail::Equalizer<T>& equalizer, Index first, Index count) {
        for (Index i = first; i < first + count; ++i) {
          auto x = span(&out(i, 0), X.size);
          X.read<T>(i, nullptr, x.data());
          if ((x * T(0)).sum() == 0)
            equalizer(x.data());
          else
            x = std::numeric_limits<T>::quiet_NaN();
        }
      });
  return out;
}

}  // namespace kronspace
