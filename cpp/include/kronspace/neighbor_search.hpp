// What every neighbour search shares: batches of probes, each with bounds on its distances.
#pragma once

#include <bitset>
#include <optional>
#include <utility>

#include "kronspace/neighbor_codes.hpp"
#include "kronspace/normalize.hpp"

namespace kronspace {

/// A distance and a gallery row. Equal distances go to the earlier row.
using Neighbor = std::pair<double, Index>;

namespace detail {

/// Encoding a vector costs about as much as measuring so many distances. With fewer gallery rows or
/// probes than that, all the distances are measured.
inline constexpr Index min_to_encode = 5;

/// Bounds are scanned in runs of this length, so their rows are padded to it, with infinity.
inline constexpr Index run = 64;
using Run = Eigen::Array<float, run, 1>;

/// The Euclidean distance, at any magnitude.
template <class T>
double distance(const double* probe, const T* row, Index size) {
  constexpr Index lanes = 32;
  const Index whole = size - size % lanes;
  const auto square = [&](Index j) { return (probe[j] - row[j]) * (probe[j] - row[j]); };
  double sum = 0;
  if (whole > 0) {
    double sums[lanes] = {};
    for (Index j = 0; j < whole; j += lanes)
      for (Index lane = 0; lane < lanes; ++lane) sums[lane] += square(j + lane);
    sum = Eigen::Map<Eigen::Array<double, lanes, 1>>(sums).sum();
  }
  for (Index j = whole; j < size; ++j) sum += square(j);
  if (sum > 1e-280 && sum < infinity) return std::sqrt(sum);
  // The squares may have left double's range. Scaling by a power of two rounds nothing.
  const double unit = sum < 1 ? 0x1p-600 : 0x1p600;
  return unit * ((span(probe, size) - span(row, size).template cast<double>()) * (1 / unit))
                    .matrix()
                    .norm();
}

/// One probe's view of the gallery: bounds[j] <= cut(the distance to row j).
template <class T>
struct Candidates {
  View<const T> gallery;
  Index i;  ///< the probe's place among all the probes
  const double* probe;
  const float* bounds;
  Cut cut;

  Neighbor measure(Index j) const { return {distance(probe, gallery.row(j), gallery.cols), j}; }

  /// A bound that at least k rows lie within, and few more. They are nearly always the nearest.
  float kth_bound(Index k) const {
    const auto kth = [k](auto values) {
      std::nth_element(values.begin(), values.begin() + k - 1, values.end());
      return values[k - 1];
    };
    if (k > run / 2) return kth(Vector<float>(span(bounds, gallery.rows)));
    Run least = Run::Map(bounds);
    for (Index first = run; first < gallery.rows; first += run)
      least = least.min(Run::Map(bounds + first));
    return k == 1 ? least.minCoeff() : kth(least);
  }

  /// The distance to the nearest of `rows`, which is infinite if there are none.
  double least_distance(const std::vector<Index>& rows) const {
    if (rows.empty()) return infinity;
    Index likeliest = rows[0];
    float least = infinity, runner_up = infinity;
    for (const Index j : rows) {
      likeliest = bounds[j] < least ? j : likeliest;
      runner_up = std::min(runner_up, std::max(least, bounds[j]));
      least = std::min(least, bounds[j]);
    }
    double found = measure(likeliest).first;
    if (runner_up <= cut(found))
      for (const Index j : rows)
        if (j != likeliest && bounds[j] <= cut(found)) found = std::min(found, measure(j).first);
    return found;
  }

  /// Call visit(j), in order, for each row whose bound is within `limit`, which visit may lower.
  template <class Visit>
  void within(const float& limit, Visit visit) const {
    using namespace Eigen::internal;
    constexpr Index W = width<float>;
    if (gallery.rows < W) {  // too few to repay vectors
      for (Index j = 0; j < gallery.rows; ++j)
        if (bounds[j] <= limit) visit(j);
      return;
    }
    static constexpr float bits[] = {1,   2,   4,    8,    16,   32,   64,    128,
                                     256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    for (Index first = 0; first < gallery.rows; first += run) {
      Packet<float> least = load(bounds + first);
      for (Index j = W; j < run; j += W) least = pmin(least, load(bounds + first + j));
      if (!predux_any(pcmp_le(least, broadcast(limit)))) continue;
      std::uint64_t hits = 0;  // a bit for each row, as branches on them could not be predicted
      for (Index j = 0; j < run; j += W) {
        const Packet<float> hit = pcmp_le(load(bounds + first + j), broadcast(limit));
        hits |= std::uint64_t(int(predux(pand(hit, load(bits))))) << j;
      }
      for (; hits; hits &= hits - 1)
        if (const Index j = first + std::bitset<run>(~hits & (hits - 1)).count();
            bounds[j] <= limit)
          visit(j);
    }
  }
};

/// One thread's room for a batch of probes. Without codes, every row is a candidate.
template <class T>
class Batch {
 public:
  Batch(View<const T> gallery, const GalleryCodes* codes, Index capacity)
      : gallery_(gallery),
        codes_(codes),
        values_(capacity, gallery.cols),
        bounds_(capacity, round_up(gallery.rows, run)),
        steps_(capacity) {
    if (codes)
      words_.resize(capacity, encode_.emplace(codes->encoder()).words());
    else
      bounds_.setZero();
    bounds_.rightCols(bounds_.cols() - gallery.rows).setConstant(infinity);
  }

  /// The candidates of the finite probes among `count` from `first` on.
  const std::vector<Candidates<T>>& load(const Samples& probes, Index first, Index count,
                                         bool cosine) {
    found_.clear();
    for (Index i = first; i < first + count; ++i) {
      const Index slot = found_.size();
      double* const probe = &values_(slot, 0);
      probes.read<double>(i, nullptr, probe);
      if (cosine) probe[probes.size] = !scale_to_unit(probe, probes.size);
      const auto u = codes_ ? (*encode_)(probe, &words_(slot, 0)) : Encoder::Summary{};
      steps_[slot] = u.step;
      if (u.step > 0 || (span(probe, probes.size) * 0).sum() == 0)  // what has a step is finite
        found_.push_back(
            {gallery_, i, probe, &bounds_(slot, 0), codes_ ? codes_->cut_for(u) : Cut{}});
    }
    const bool alone = count == probes.n;  // so the other threads are free to help
    if (codes_)
      codes_->bound(view(words_).row_range(0, found_.size()), steps_.data(), view(bounds_), alone);
    return found_;
  }

 private:
  View<const T> gallery_;
  const GalleryCodes* codes_;
  std::optional<Encoder> encode_;
  Matrix<double> values_;
  Matrix<Word> words_;
  Matrix<float> bounds_;
  Vector<float> steps_;
  std::vector<Candidates<T>> found_;
};

/// Cut the probes into batches of whole tiles, as many for each thread. Long batches repay reading
/// a gallery of long rows, and short ones keep their bounds in cache.
inline Chunks batches(Index n_probes, Index n_rows, Index size) {
  constexpr Index in_cache = 1 << 17, in_memory = 1 << 22;  // values of a batch
  const Index per_probe = std::max(n_rows, 2 * size);
  const Index repaying = std::clamp<Index>(std::min(size, in_memory / per_probe), tile_probes, 48);
  const Index most = std::clamp<Index>(in_cache / per_probe, repaying, 192);
  const Index count = round_up(ceil_div(n_probes, most), max_threads());
  return {n_probes, std::min(n_probes, round_up(ceil_div(n_probes, count), tile_probes))};
}

/// Call answer(batch), on all threads, with the candidates of each batch's finite probes.
template <class T, class Answer>
void search_batches(View<const T> gallery, const GalleryCodes* codes, const Samples& probes,
                    bool cosine, Answer answer) {
  if (probes.n == 0) return;
  std::optional<GalleryCodes> own_codes;
  if (!codes && std::min(gallery.rows, probes.n) >= min_to_encode)
    codes = &own_codes.emplace(gallery);
  const Chunks range = batches(probes.n, gallery.rows, gallery.cols);
  parallel_for(
      range, [&] { return Batch<T>(gallery, codes, range.step); },
      [&](Batch<T>& batch, Index first, Index count) {
        answer(batch.load(probes, first, count, cosine));
      });
}

/// Call answer(i, candidates) for each finite probe.
template <class T, class Answer>
void search(View<const T> gallery, const GalleryCodes* codes, const Samples& probes, bool cosine,
            Answer answer) {
  search_batches(gallery, codes, probes, cosine, [&](const auto& batch) {
    for (const Candidates<T>& candidates : batch) answer(candidates.i, candidates);
  });
}

}  // namespace detail

}  // namespace kronspace
