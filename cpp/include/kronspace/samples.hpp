// A borrowed batch of tensors, read in the type in which it is stored.
#pragma once

#include <cstdint>
#include <functional>
#include <numeric>
#include <variant>
#include <vector>

#include "kronspace/tile.hpp"

namespace kronspace {

using Shape = std::vector<Index>;

inline Index volume(Shape::const_iterator first, Shape::const_iterator last) {
  return std::accumulate(first, last, Index{1}, std::multiplies<>());
}
inline Index volume(const Shape& shape) { return volume(shape.begin(), shape.end()); }

/// `n` samples of one shape, contiguous and in C order.
struct Samples {
  using Pointer = std::variant<const std::uint8_t*, const float*, const double*>;

  Pointer data;
  Index n = 0;
  Shape shape;
  Index size = 0;  ///< values in a sample

  Samples() = default;
  Samples(Pointer data, Index n, Shape shape)
      : data(data), n(n), shape(shape), size(volume(shape)) {}

  /// Write `count` values, from the `start`th of the batch on, as T, less `center` unless null.
  template <class T>
  void read_values(Index start, Index count, const T* center, T* out) const {
    std::visit(
        [=](auto* values) {
          const auto* __restrict from = values + start;
          T* __restrict to = out;
          if (center)
            for (Index j = 0; j < count; ++j) to[j] = static_cast<T>(from[j]) - center[j];
          else
            for (Index j = 0; j < count; ++j) to[j] = static_cast<T>(from[j]);
        },
        data);
  }

  /// Write sample i as T, less `center` unless null.
  template <class T>
  void read(Index i, const T* center, T* out) const {
    read_values(i * size, size, center, out);
  }

  /// The memory of up to `count` samples from `first` on.
  Prefetch prefetch_of(Index first, Index count) const {
    return std::visit(
        [&](auto* values) {
          return Prefetch::of(values + first * size, std::min(count, n - first) * size);
        },
        data);
  }

  /// `count` samples as T, less `center` unless null, followed by a readable vector: in place if
  /// that is how they lie, else in `buffer`.
  template <class T>
  const T* fetch(Index first, Index count, const T* center, T* buffer) const {
    const auto* stored = std::get_if<const T*>(&data);
    if (stored && !center && (n - first - count) * size >= width<T>) return *stored + first * size;
    for (Index i = 0; i < count; ++i) read(first + i, center, buffer + i * size);
    return buffer;
  }
};

}  // namespace kronspace
