// Exact nearest neighbours. A float32 product bounds every distance from below, and only the few
// candidates that the bounds cannot rule out are measured, by their differences, in double.
#pragma once

#include <utility>

#include "kronspace/normalize.hpp"
#include "kronspace/product.hpp"

namespace kronspace {

/// A distance and a gallery row. Equal distances go to the earlier row.
using Neighbor = std::pair<double, Index>;

namespace detail {

/// Bounds are scanned in runs of this length, so their rows are padded to it.
inline constexpr Index run = 64;

inline Matrix<float> bounds_workspace(Index n_probes, Index n_rows) {
  Matrix<float> bounds(n_probes, round_up(n_rows, run));
  bounds.rightCols(bounds.cols() - n_rows).setConstant(std::numeric_limits<float>::max());
  return bounds;
}

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// The Euclidean distance, at any magnitude.
template <class T>
double distance(const double* probe, const T* row, Index size) {
  constexpr Index lanes = 32;
  double sums[lanes] = {};
  const Index whole = size - size % lanes;
  const auto square = [&](Index j) { return (probe[j] - row[j]) * (probe[j] - row[j]); };
  for (Index j = 0; j < whole; j += lanes)
    for (Index lane = 0; lane < lanes; ++lane) sums[lane] += square(j + lane);
  for (Index j = whole; j < size; ++j) sums[j - whole] += square(j);
  const double sum = Eigen::Map<Eigen::Array<double, lanes, 1>>(sums).sum();
  if (sum > 1e-280 && sum < infinity) return std::sqrt(sum);
  // The squares may have left double's range. Scaling by a power of two rounds nothing.
  const double unit = sum < 1 ? 0x1p-600 : 0x1p600;
  return unit * ((span(probe, size) - span(row, size).template cast<double>()) * (1 / unit))
                    .matrix()
                    .norm();
}

/// One probe's view of the gallery: bounds[j] <= (scale * distance(j))^2 / 2 + offset.
template <class T>
struct Candidates {
  View<const T> gallery;
  const double* probe;
  const float* bounds;
  double scale, offset;

  Neighbor measure(Index j) const { return {distance(probe, gallery.row(j), gallery.cols), j}; }

  /// No row within this distance has a greater bound.
  double cut_at(double limit) const { return (scale * limit) * (scale * limit) / 2 + offset; }

  float least_of_run(Index first) const {
    return Eigen::Map<const Eigen::Array<float, run, 1>>(bounds + first).minCoeff();
  }

  /// The row with the least bound, which is nearly always the nearest.
  Index likeliest() const {
    std::pair<float, Index> best{least_of_run(0), 0};
    for (Index first = run; first < gallery.rows; first += run)
      if (const float least = least_of_run(first); least < best.first) best = {least, first};
    const float* const last = bounds + std::min(best.second + run, gallery.rows) - 1;
    return std::find(bounds + best.second, last, best.first) - bounds;
  }

  /// Call visit(j), in order, for each row that may lie within `limit`, which visit may lower.
  template <class Visit>
  void within(const double& limit, Visit visit) const {
    double cut = cut_at(limit);
    for (Index first = 0; first < gallery.rows; first += run) {
      if (least_of_run(first) > cut) continue;
      for (Index j = first; j < std::min(first + run, gallery.rows); ++j) {
        if (bounds[j] > cut) continue;
        visit(j);
        cut = cut_at(limit);
      }
    }
  }
};

/// Read probe i into `out`, as its direction if `cosine`. Returns whether it is finite.
inline bool read_probe(const Samples& probes, Index i, bool cosine, double* out) {
  probes.read<double>(i, nullptr, out);
  if (cosine) out[probes.size] = !scale_to_unit(out, probes.size);
  return (span(out, probes.size) * 0).sum() == 0;
}

/// For a few probes the gallery is not worth converting: measure it all.
template <class T, class Answer>
void search_directly(View<const T> gallery, const Samples& probes, bool cosine, Answer answer) {
  Vector<double> probe(gallery.cols), distances(gallery.rows);
  Matrix<float> bounds = bounds_workspace(1, gallery.rows);
  for (Index i = 0; i < probes.n; ++i) {
    if (!read_probe(probes, i, cosine, probe.data())) continue;
    parallel_for(chunks(gallery.rows, gallery.cols), [&](Index j) {
      distances[j] = distance(probe.data(), gallery.row(j), gallery.cols);
    });
    const double scale = 1 / std::clamp(distances.maxCoeff(), 1e-300, 1e300);
    span(bounds.data(), gallery.rows) =
        ((distances * scale).square().min(1.0) * (0.5 - 1e-6)).cast<float>();
    answer(i, Candidates<T>{gallery, probe.data(), bounds.data(), scale, 1e-30});
  }
}

/// With u and v a probe and a row, centred and scaled, |u - v|^2 / 2 = |u|^2 / 2 + |v|^2 / 2 - u.v.
/// The float32 product errs by less than slack * (|u|^2 + |v|^2) / 2, which is taken off.
template <class T, class Answer>
void search_by_bounds(View<const T> gallery, const Samples& probes, bool cosine, Answer answer) {
  const Index n = gallery.rows, size = gallery.cols;
  const double slack = (std::min(size, block_depth) + size / block_depth + 16) *
                       double(std::numeric_limits<float>::epsilon());
  const auto row = [&](Index j) { return span(gallery.row(j), size).template cast<double>(); };

  // Any centre and scale give true bounds, and those of a few rows give tight ones.
  const Index every = ceil_div(n, 32);
  Vector<double> center = Vector<double>::Zero(size);
  double reach = 0;
  for (Index j = 0; j < n; j += every) center += row(j) / double(ceil_div(n, every));
  for (Index j = 0; j < n; j += every) reach = std::max(reach, (row(j) - center).abs().maxCoeff());
  const double scale = 1 / std::clamp(reach, 1e-300, 1e300);

  // Writes sign * u, and returns its lowered |u|^2 / 2: minus infinity if u is too long to bound.
  const auto convert = [&](const auto* x, double sign, float* out) {
    for (Index k = 0; k < size; ++k)
      out[k] = static_cast<float>((x[k] - center[k]) * (sign * scale));
    const double square = span(out, size).template cast<double>().square().sum();
    if (square < 1e30) return square * (1 - slack) / 2;
    span(out, size).setZero();
    return -infinity;
  };
  Matrix<float> V = uninitialized<float>(n, size + 1);
  parallel_for(chunks(n, size), [&](Index j) {
    V(j, size) = static_cast<float>(convert(gallery.row(j), 1, &V(j, 0)));
  });

  // Many probes at once repay packing the gallery; few keep their bounds in cache.
  const Index most =
      std::clamp<Index>((size < 200 ? 1 << 17 : 1 << 21) / n, n < 100000 ? 96 : 24, 384);
  const Index tasks = round_up(ceil_div(probes.n, most), max_threads());
  const Chunks range{probes.n, ceil_div(probes.n, tasks)};
  struct Workspace {
    Matrix<float> U, bounds;
    Vector<double> half_squares, probe;
  };
  parallel_for(
      range,
      [&] {
        return Workspace{Matrix<float>(range.step, size + 1), bounds_workspace(range.step, n),
                         Vector<double>(range.step), Vector<double>(size)};
      },
      [&](Workspace& workspace, Index first, Index count) {
        double* const probe = workspace.probe.data();
        for (Index i = 0; i < count; ++i) {
          read_probe(probes, first + i, cosine, probe);
          workspace.half_squares[i] = convert(probe, -1, &workspace.U(i, 0));
          workspace.U(i, size) = 1;
        }
        multiply<float>(view(workspace.U).row_range(0, count), view(V).transposed(),
                        view(workspace.bounds).block(0, 0, count, n));
        for (Index i = 0; i < count; ++i)
          if (read_probe(probes, first + i, cosine, probe))
            answer(first + i, Candidates<T>{gallery, probe, &workspace.bounds(i, 0), scale,
                                            1e-30 - workspace.half_squares[i]});
      });
}

/// Call answer(i, candidates) for each finite probe.
template <class T, class Answer>
void search(View<const T> gallery, const Samples& probes, bool cosine, Answer answer) {
  if (probes.n < 6)
    search_directly(gallery, probes, cosine, answer);
  else
    search_by_bounds(gallery, probes, cosine, answer);
}

}  // namespace detail

struct Neighbors {
  Matrix<double> distances;  ///< NaN for a probe that is not finite
  Matrix<Index> rows;
};

/// Each probe's k nearest rows of the gallery, nearest first. For `cosine`, the gallery is
/// unit_length(samples, true).
template <class T>
Neighbors nearest(View<const T> gallery, const Samples& probes, Index k, bool cosine) {
  Neighbors out{Matrix<double>::Constant(probes.n, k, std::nan("")),
                Matrix<Index>::Zero(probes.n, k)};
  detail::search(gallery, probes, cosine, [&](Index i, const detail::Candidates<T>& candidates) {
    const Index guess = candidates.likeliest();
    std::vector<Neighbor> heap{candidates.measure(guess)};
    double limit = k == 1 ? heap.front().first : detail::infinity;
    candidates.within(limit, [&](Index j) {
      if (j == guess) return;
      heap.push_back(candidates.measure(j));
      std::push_heap(heap.begin(), heap.end());
      if (Index(heap.size()) > k) {
        std::pop_heap(heap.begin(), heap.end());
        heap.pop_back();
      }
      if (Index(heap.size()) == k) limit = heap.front().first;
    });
    std::sort_heap(heap.begin(), heap.end());
    for (std::size_t r = 0; r < heap.size(); ++r)
      std::tie(out.distances(i, r), out.rows(i, r)) = heap[r];
  });
  return out;
}

/// Each probe's distance to the nearest row of each class. It is infinite for a class with no rows,
/// and NaN for a probe that is not finite.
template <class T>
Matrix<double> class_distances(View<const T> gallery, const Index* labels, Index n_classes,
                               const Samples& probes, bool cosine) {
  Matrix<double> out = Matrix<double>::Constant(probes.n, n_classes, std::nan(""));
  detail::search(gallery, probes, cosine, [&](Index i, const detail::Candidates<T>& candidates) {
    std::vector<std::pair<float, Index>> likeliest(n_classes, {detail::infinity, -1});
    for (Index j = 0; j < gallery.rows; ++j)
      likeliest[labels[j]] = std::min(likeliest[labels[j]], {candidates.bounds[j], j});
    for (Index c = 0; c < n_classes; ++c)
      out(i, c) = likeliest[c].second < 0 ? detail::infinity
                                          : candidates.measure(likeliest[c].second).first;
    for (Index j = 0; j < gallery.rows; ++j) {
      double& least = out(i, labels[j]);
      if (candidates.bounds[j] <= candidates.cut_at(least) && j != likeliest[labels[j]].second)
        least = std::min(least, candidates.measure(j).first);
    }
  });
  return out;
}

/// Each probe's true class's place, from 1, when classes are ordered by their nearest rows.
/// It is 0 for a probe that is not finite.
template <class T>
Vector<Index> class_ranks(View<const T> gallery, const Index* labels, Index n_classes,
                          const Samples& probes, const Index* truth, bool cosine) {
  Vector<Index> ranks = Vector<Index>::Zero(probes.n);
  detail::search(gallery, probes, cosine, [&](Index i, const detail::Candidates<T>& candidates) {
    Neighbor own{detail::infinity, gallery.rows};
    candidates.within(own.first, [&](Index j) {
      if (labels[j] == truth[i]) own = std::min(own, candidates.measure(j));
    });
    std::vector<bool> nearer(n_classes);
    candidates.within(own.first, [&](Index j) {
      if (labels[j] != truth[i] && !nearer[labels[j]])
        nearer[labels[j]] = candidates.measure(j) < own;
    });
    ranks[i] = 1 + std::count(nearer.begin(), nearer.end(), true);
  });
  return ranks;
}

}  // namespace kronspace
