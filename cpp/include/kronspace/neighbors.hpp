// Exact nearest neighbours. Products of short codes bound every distance from below, and only the
// few candidates that the bounds cannot rule out are measured, by their differences, in double.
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
constexpr Index min_to_encode(Index size) { return 4 + 128 / (size + 16); }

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

  /// Of `rows`, the one with the least bound (-1 if there is none), and the next least bound.
  std::pair<Index, float> likeliest(const std::vector<Index>& rows) const {
    Index best = -1;
    float least = infinity, next = infinity;
    for (const Index j : rows) {
      best = bounds[j] < least ? j : best;
      next = std::min(next, std::max(least, bounds[j]));
      least = std::min(least, bounds[j]);
    }
    return {best, next};
  }

  /// Call visit(j), in order, for each row whose bound is within `limit`, which visit may lower.
  template <class Visit>
  void within(const float& limit, Visit visit) const {
    using namespace Eigen::internal;
    constexpr Index W = width<float>;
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

/// Read probe i into `out`, as its direction if `cosine`.
inline void read_probe(const Samples& probes, Index i, bool cosine, double* out) {
  probes.read<double>(i, nullptr, out);
  if (cosine) out[probes.size] = !scale_to_unit(out, probes.size);
}

/// Cut the probes into batches of whole tiles, as many for each thread. Long batches repay reading
/// the gallery, and short ones keep their bounds in cache.
inline Chunks batches(Index n_probes, Index n_rows, Index size) {
  constexpr Index in_cache = 1 << 17, in_memory = 1 << 22;  // values of a batch
  const Index per_probe = std::max(n_rows, 2 * size);
  const Index most = std::clamp<Index>(in_cache / per_probe,
                                       std::clamp<Index>(in_memory / per_probe, 12, 48), 192);
  const Index count = round_up(ceil_div(n_probes, most), max_threads());
  return {n_probes, std::min(n_probes, round_up(ceil_div(n_probes, count), tile_probes))};
}

/// Call answer(i, candidates) for each finite probe. Without codes, every row is a candidate.
template <class T, class Answer>
void search(View<const T> gallery, const GalleryCodes* codes, const Samples& probes, bool cosine,
            Answer answer) {
  const Index n = gallery.rows, size = gallery.cols;
  if (probes.n == 0) return;
  std::optional<GalleryCodes> own_codes;
  if (!codes && std::min(n, probes.n) >= min_to_encode(size)) codes = &own_codes.emplace(gallery);

  const Chunks range = batches(probes.n, n, size);
  struct Workspace {
    std::optional<Encoder> encode;
    Matrix<double> probes;
    Matrix<Word> codes;
    Matrix<float> bounds;
    Vector<float> steps;
    std::vector<Cut> cuts;
  };
  parallel_for(
      range,
      [&] {
        const Index m = range.step;
        Workspace work{{},
                       Matrix<double>(m, size),
                       {},
                       Matrix<float>(m, round_up(n, run)),
                       Vector<float>::Zero(m),
                       std::vector<Cut>(m)};
        if (codes)
          work.codes.resize(m, work.encode.emplace(codes->encoder()).words());
        else
          work.bounds.setZero();
        work.bounds.rightCols(work.bounds.cols() - n).setConstant(infinity);
        return work;
      },
      [&](Workspace& work, Index first, Index count) {
        for (Index i = 0; codes && i < count; ++i) {
          double* const probe = &work.probes(i, 0);
          read_probe(probes, first + i, cosine, probe);
          const auto u = (*work.encode)(probe, &work.codes(i, 0));
          work.steps[i] = u.step;
          work.cuts[i] = codes->cut_for(u);
        }
        if (codes)
          codes->bound(view(work.codes).row_range(0, count), work.steps.data(), view(work.bounds),
                       range.count() == 1);
        for (Index i = 0; i < count; ++i) {
          double* const probe = &work.probes(i, 0);
          if (!codes) read_probe(probes, first + i, cosine, probe);
          // A probe that could be encoded is finite.
          if (work.steps[i] > 0 || (span(probe, size) * 0).sum() == 0)
            answer(first + i, Candidates<T>{gallery, probe, &work.bounds(i, 0), work.cuts[i]});
        }
      });
}

}  // namespace detail

struct Neighbors {
  Matrix<double> distances;  ///< NaN for a probe that is not finite
  Matrix<Index> rows;
};

/// Each probe's k nearest rows of the gallery, nearest first. For `cosine`, the gallery is
/// unit_length(samples, true). Passing the gallery's `codes` saves making them at each call.
template <class T>
Neighbors nearest(View<const T> gallery, const Samples& probes, Index k, bool cosine,
                  const GalleryCodes* codes = nullptr) {
  Neighbors out{Matrix<double>::Constant(probes.n, k, std::nan("")),
                Matrix<Index>::Zero(probes.n, k)};
  detail::search(gallery, codes, probes, cosine, [&](Index i, const auto& candidates) {
    std::vector<Neighbor> heap;
    heap.reserve(k);
    const auto offer = [&](Index j) {
      const Neighbor found = candidates.measure(j);
      if (Index(heap.size()) == k) {
        if (!(found < heap.front())) return;
        std::pop_heap(heap.begin(), heap.end());
        heap.pop_back();
      }
      heap.push_back(found);
      std::push_heap(heap.begin(), heap.end());
    };
    const float likely = candidates.kth_bound(k);
    candidates.within(likely, offer);
    float limit = candidates.cut(heap.front().first);
    candidates.within(limit, [&](Index j) {
      if (candidates.bounds[j] <= likely) return;
      offer(j);
      limit = candidates.cut(heap.front().first);
    });
    std::sort_heap(heap.begin(), heap.end());
    for (Index r = 0; r < k; ++r) std::tie(out.distances(i, r), out.rows(i, r)) = heap[r];
  });
  return out;
}

/// Each probe's distance to the nearest row of each class. It is infinite for a class with no rows,
/// and NaN for a probe that is not finite.
template <class T>
Matrix<double> class_distances(View<const T> gallery, const Index* labels, Index n_classes,
                               const Samples& probes, bool cosine,
                               const GalleryCodes* codes = nullptr) {
  Matrix<double> out = Matrix<double>::Constant(probes.n, n_classes, std::nan(""));
  std::vector<std::vector<Index>> members(n_classes);
  for (Index j = 0; j < gallery.rows; ++j) members[labels[j]].push_back(j);
  detail::search(gallery, codes, probes, cosine, [&](Index i, const auto& candidates) {
    for (Index c = 0; c < n_classes; ++c) {
      const auto [likeliest, runner_up] = candidates.likeliest(members[c]);
      double least = likeliest < 0 ? detail::infinity : candidates.measure(likeliest).first;
      if (const float limit = candidates.cut(least); runner_up <= limit)
        for (const Index j : members[c])
          if (candidates.bounds[j] <= limit && j != likeliest)
            least = std::min(least, candidates.measure(j).first);
      out(i, c) = least;
    }
  });
  return out;
}

/// Each probe's true class's place, from 1, when classes are ordered by their nearest rows.
/// It is 0 for a probe that is not finite.
template <class T>
Vector<Index> class_ranks(View<const T> gallery, const Index* labels, Index n_classes,
                          const Samples& probes, const Index* truth, bool cosine,
                          const GalleryCodes* codes = nullptr) {
  Vector<Index> ranks = Vector<Index>::Zero(probes.n);
  detail::search(gallery, codes, probes, cosine, [&](Index i, const auto& candidates) {
    Neighbor own{detail::infinity, gallery.rows};
    float limit = candidates.cut(own.first);
    candidates.within(limit, [&](Index j) {
      if (labels[j] != truth[i]) return;
      own = std::min(own, candidates.measure(j));
      limit = candidates.cut(own.first);
    });
    std::vector<bool> nearer(n_classes);
    candidates.within(limit, [&](Index j) {
      if (labels[j] != truth[i] && !nearer[labels[j]])
        nearer[labels[j]] = candidates.measure(j) < own;
    });
    ranks[i] = 1 + std::count(nearer.begin(), nearer.end(), true);
  });
  return ranks;
}

}  // namespace kronspace
