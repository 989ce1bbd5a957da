// Exact nearest neighbours. Products of short codes bound every distance from below, and only the
// few candidates that the bounds cannot rule out are measured, by their differences, in double.
#pragma once

#include "kronspace/neighbor_search.hpp"

namespace kronspace {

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
  detail::search_batches(gallery, codes, probes, cosine, [&](const auto& batch) {
    for (Index c = 0; c < n_classes; ++c)  // a class's rows stay in cache for the whole batch
      for (const auto& candidates : batch)
        out(candidates.i, c) = candidates.least_distance(members[c]);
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
