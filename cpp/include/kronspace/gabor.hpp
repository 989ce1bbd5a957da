// Images to tensors of pooled, contrast-normalised Gabor magnitudes.
//
// A Gabor filter is a product of two complex 1-D filters, less a multiple of its envelope. So an
// image is filtered along its rows, then down its columns. The four real results of that give the
// orientations t and pi - t alike, which differ only in a sign.
#pragma once

#include <cmath>
#include <vector>

#include "kronspace/normalize.hpp"

namespace kronspace {

struct GaborSettings {
  std::vector<double> frequencies{2.0, 1.4, 1.0, 0.7};  ///< radians a pixel
  Index orientations = 8;
  double sigma = EIGEN_PI;  ///< the envelope's standard deviation, in radians of the wave
  double offset = 0.03;     ///< pixels become log(x / mean(x) + offset)
  double slope = 0;         ///< a filter's gain is frequency^slope
  double damping = 0.1;     ///< share of the image's mean energy that is added to the local one
  bool reflect = true;      ///< mirror the image at its border; else repeat the edge

  Index filters() const { return static_cast<Index>(frequencies.size()) * orientations; }
};

/// The length of a side after pooling by two.
constexpr Index pooled(Index size) { return std::max<Index>(size / 2, 1); }

namespace detail {

/// One half of a 1-D Gaussian, cut at four standard deviations and of sum 1, times a wave.
struct Taps {
  Index radius;
  Vector<float> cos, sin;
  float sum;  ///< the response to a constant

  Taps(double deviation, double frequency) : radius(static_cast<Index>(std::ceil(4 * deviation))) {
    const Vector<double> t = Vector<double>::LinSpaced(radius + 1, 0, double(radius));
    Vector<double> envelope = (-0.5 * (t / deviation).square()).exp();
    envelope /= 2 * envelope.sum() - envelope[0];
    cos = (envelope * (frequency * t).cos()).cast<float>();
    sin = (envelope * (frequency * t).sin()).cast<float>();
    sum = 2 * cos.sum() - cos[0];
  }
};

/// The filters of one frequency: the envelope, and the orientations from 0 to pi / 2.
struct Band {
  float gain;
  Taps envelope;
  std::vector<Taps> across, down;

  Band(const GaborSettings& settings, double frequency)
      : gain(float(std::pow(frequency, settings.slope))), envelope(settings.sigma / frequency, 0) {
    for (Index o = 0; 2 * o <= settings.orientations; ++o) {
      const double angle = double(EIGEN_PI) * double(o) / double(settings.orientations);
      across.emplace_back(settings.sigma / frequency, frequency * std::cos(angle));
      down.emplace_back(settings.sigma / frequency, frequency * std::sin(angle));
    }
  }
};

/// The responses of N vectors of pixels to the cosine and to the sine taps.
template <int N>
struct Responses {
  Packet<float> cos[N], sin[N];

  /// The neighbours of the pixels at `at[n]` lie `step` apart.
  EIGEN_ALWAYS_INLINE Responses(const Taps& taps, const std::array<const float*, N>& at,
                                Index step) {
    using namespace Eigen::internal;
    KRONSPACE_UNROLL
    for (int n = 0; n < N; ++n) {
      cos[n] = pmul(broadcast(taps.cos[0]), load(at[n]));
      sin[n] = broadcast(0.f);
    }
    for (Index t = 1; t <= taps.radius; ++t) {
      const Packet<float> even = broadcast(taps.cos[t]), odd = broadcast(taps.sin[t]);
      KRONSPACE_UNROLL
      for (int n = 0; n < N; ++n) {
        const Packet<float> ahead = load(at[n] + t * step), behind = load(at[n] - t * step);
        cos[n] = pmadd(even, padd(ahead, behind), cos[n]);
        sin[n] = pmadd(odd, psub(ahead, behind), sin[n]);
      }
    }
  }
};

/// One thread's scratch space, and the steps that take one image through it.
class GaborWorker {
 public:
  GaborWorker(const GaborSettings& settings, const std::vector<Band>& bands, Index rows, Index cols)
      : settings_(settings), bands_(bands), rows_(rows), cols_(cols), stride_(round_up(cols, W)) {
    for (const Band& band : bands) margin_ = std::max(margin_, band.envelope.radius);
    pixels_.resize(rows * cols);
    logs_.resize(rows, cols);
    image_.setZero(rows, stride_ + 2 * margin_);
    real_.resize(rows + 2 * margin_, stride_);
    imaginary_.resizeLike(real_);
    blurred_.resize(rows, stride_);
    magnitudes_.resize(pooled(rows) * settings.filters(), stride_);
    by_pixel_.resize(stride_, settings.filters());
    energy_.resize(pooled(rows) * pooled(cols));
  }

  /// Write the features of image i. Those of a blank image are zeros.
  void transform(const Samples& X, Index i, float* out) {
    if (!read_logs(X, i)) {
      span(out, energy_.size() * settings_.filters()).setZero();
      return;
    }
    const Index turn = settings_.orientations;
    Index first = 0;
    for (const Band& band : bands_) {
      blur(band.envelope);
      for (Index o = 0; 2 * o <= turn; ++o) {
        filter_rows(band.across[o]);
        filter_columns(band.down[o], band.across[o].sum * band.down[o].sum, band.gain, first + o,
                       first + (turn - o) % turn);
      }
      first += turn;
    }
    pool(out);
    normalize(out);
  }

 private:
  static constexpr Index W = width<float>;

  /// The pixel that stands in for position i of a side.
  Index inside(Index i, Index size) const {
    if (!settings_.reflect || size == 1) return std::clamp<Index>(i, 0, size - 1);
    const Index period = 2 * size - 2, phase = std::abs(i) % period;
    return std::min(phase, period - phase);
  }

  /// Row or column i, or the last one if there is no such.
  static Index at_most_last(Index i, Index size) { return std::min(i, size - 1); }

  /// Fill `image_` with the logarithms, margins included. False if the image is of one shade.
  bool read_logs(const Samples& X, Index i) {
    X.read<double>(i, nullptr, pixels_.data());
    const double brightest = pixels_.maxCoeff();
    if (!(brightest - pixels_.minCoeff() > 1e-5 * brightest)) return false;
    pixels_ /= brightest;
    auto logs = span(logs_.data(), logs_.size());
    logs = (pixels_ * (1 / pixels_.mean()) + settings_.offset).cast<float>();
    logs = logs.log();
    logs -= logs.mean();
    image_.middleCols(margin_, cols_) = logs_;
    for (Index t = 1; t <= margin_; ++t)
      for (Index x : {-t, cols_ - 1 + t}) image_.col(margin_ + x) = logs_.col(inside(x, cols_));
    return true;
  }

  /// Filter along the rows, into `real_` and `imaginary_`, and fill their margins.
  void filter_rows(const Taps& taps) {
    for (Index y = 0; y < rows_; y += 4)
      for (Index x = 0; x < stride_; x += W) {
        std::array<const float*, 4> at;
        for (int n = 0; n < 4; ++n) at[n] = &image_(at_most_last(y + n, rows_), margin_ + x);
        const Responses<4> response(taps, at, 1);
        KRONSPACE_UNROLL
        for (int n = 0; n < 4; ++n) {
          store(&real_(margin_ + at_most_last(y + n, rows_), x), response.cos[n]);
          store(&imaginary_(margin_ + at_most_last(y + n, rows_), x), response.sin[n]);
        }
      }
    for (Index t = 1; t <= taps.radius; ++t)
      for (Index y : {-t, rows_ - 1 + t})
        for (Index x = 0, from = margin_ + inside(y, rows_); x < stride_; x += W) {
          store(&real_(margin_ + y, x), load(&real_(from, x)));
          store(&imaginary_(margin_ + y, x), load(&imaginary_(from, x)));
        }
  }

  void blur(const Taps& envelope) {
    filter_rows(envelope);
    for (Index y = 0; y < rows_; ++y)
      for (Index x = 0; x < stride_; x += W)
        store(&blurred_(y, x), Responses<1>(envelope, {&real_(margin_ + y, x)}, stride_).cos[0]);
  }

  /// Filter down the columns, take off `mean` times the blurred image, and store the magnitudes
  /// of two mirrored filters, added over pairs of rows.
  void filter_columns(const Taps& taps, float mean, float gain, Index filter, Index mirrored) {
    using namespace Eigen::internal;
    const auto length = [](const Packet<float>& a, const Packet<float>& b) {
      return psqrt(pmadd(a, a, pmul(b, b)));
    };
    for (Index y = 0; y < pooled(rows_); ++y)
      for (Index x = 0; x < stride_; x += W) {
        const Index pair[2] = {2 * y, at_most_last(2 * y + 1, rows_)};
        const Index upper = margin_ + pair[0], lower = margin_ + pair[1];
        const Responses<4> response(
            taps,
            {&real_(upper, x), &real_(lower, x), &imaginary_(upper, x), &imaginary_(lower, x)},
            stride_);
        Packet<float> one = broadcast(0.f), other = one;
        KRONSPACE_UNROLL
        for (int n = 0; n < 2; ++n) {
          const Packet<float> cc =
              pmadd(broadcast(-mean), load(&blurred_(pair[n], x)), response.cos[n]);
          const Packet<float> sc = response.sin[n], cs = response.cos[n + 2],
                              ss = response.sin[n + 2];
          one = padd(one, length(psub(cc, ss), padd(sc, cs)));
          other = padd(other, length(padd(cc, ss), psub(sc, cs)));
        }
        store(&magnitudes_(y * settings_.filters() + mirrored, x), pmul(broadcast(gain), other));
        store(&magnitudes_(y * settings_.filters() + filter, x), pmul(broadcast(gain), one));
      }
  }

  /// Put the filters last, and add over pairs of columns.
  void pool(float* out) {
    const Index filters = settings_.filters();
    for (Index y = 0; y < pooled(rows_); ++y) {
      copy<float>(view(magnitudes_).row_range(y * filters, filters).transposed(), view(by_pixel_));
      for (Index x = 0; x < pooled(cols_); ++x, out += filters) {
        const float *left = &by_pixel_(2 * x, 0),
                    *right = &by_pixel_(at_most_last(2 * x + 1, cols_), 0);
        for (Index f = 0; f < filters; ++f) out[f] = left[f] + right[f];
      }
    }
  }

  /// Divide each cell by its damped energy, take square roots, and scale to unit length.
  void normalize(float* out) {
    const Index filters = settings_.filters(), cells = energy_.size();
    Eigen::Map<Matrix<float>> features(out, cells, filters);
    energy_ = features.rowwise().squaredNorm();
    energy_ = energy_.sqrt();
    energy_ += float(settings_.damping) * energy_.mean() + std::numeric_limits<float>::min();
    for (Index cell = 0; cell < cells; ++cell) {
      const float scale = 1 / energy_[cell];
      for (Index f = 0; f < filters; ++f) features(cell, f) *= scale;
    }
    span(out, features.size()) = span(out, features.size()).sqrt();
    scale_to_unit(out, features.size());
  }

  const GaborSettings& settings_;
  const std::vector<Band>& bands_;
  Index rows_, cols_, stride_, margin_ = 0;
  Vector<double> pixels_;
  Matrix<float> logs_, image_, real_, imaginary_, blurred_, magnitudes_, by_pixel_;
  Vector<float> energy_;
};

}  // namespace detail

/// For each image of X, a row that holds a (pooled rows, pooled columns, filters) tensor.
/// Filters are ordered by frequency, then by orientation.
inline Matrix<float> gabor(const Samples& X, const GaborSettings& settings) {
  const Index rows = X.shape[0], cols = X.shape[1];
  std::vector<detail::Band> bands;
  for (double frequency : settings.frequencies) bands.emplace_back(settings, frequency);
  Matrix<float> out = uninitialized<float>(X.n, pooled(rows) * pooled(cols) * settings.filters());
  parallel_for(
      chunks(X.n, X.size, 1 << 11, 1 << 15),
      [&] { return detail::GaborWorker(settings, bands, rows, cols); },
      [&](detail::GaborWorker& worker, Index first, Index count) {
        for (Index i = first; i < first + count; ++i) worker.transform(X, i, &out(i, 0));
      });
  return out;
}

}  // namespace kronspace
