#include "kronspace/neighbors.hpp"

#include "arrays.hpp"

namespace kronspace::bindings {

template <class T>
static View<const T> as_gallery(py::array& array, const Samples& probes, bool cosine,
                                const GalleryCodes* codes) {
  const View<const T> gallery = as_rows<T>(array);
  require(gallery.rows > 0 && gallery.cols == probes.size + cosine,
          "the gallery must have rows, of the probes' size");
  require(!codes || (codes->rows == gallery.rows && codes->cols == gallery.cols),
          "the codes are of another gallery");
  return gallery;
}

void bind_neighbors(py::module_& m) {
  py::class_<GalleryCodes>(m, "GalleryCodes", py::module_local());

  m.def(
      "encode_gallery",
      [](py::array rows) {
        return with_precision(rows.dtype(), [&](auto zero) {
          const auto gallery = as_rows<decltype(zero)>(rows);
          require(gallery.rows > 0, "the gallery must have rows");
          return run([&] { return GalleryCodes(gallery); });
        });
      },
      "gallery"_a);

  m.def(
      "nearest",
      [](py::array rows, py::array array, Index k, bool cosine, const GalleryCodes* codes) {
        return with_precision(rows.dtype(), [&](auto zero) {
          const Samples probes = as_samples(array);
          const auto gallery = as_gallery<decltype(zero)>(rows, probes, cosine, codes);
          require(0 < k && k <= gallery.rows, "k must be from 1 to the gallery's size");
          Neighbors out = released([&] { return nearest(gallery, probes, k, cosine, codes); });
          return py::object(py::make_tuple(std::move(out.distances), std::move(out.rows)));
        });
      },
      "gallery"_a, "probes"_a, "k"_a, "cosine"_a, "codes"_a = py::none());

  m.def(
      "class_distances",
      [](py::array rows, const Array<Index>& labels, py::array array, bool cosine,
         const GalleryCodes* codes) {
        return with_precision(rows.dtype(), [&](auto zero) {
          const Samples probes = as_samples(array);
          const auto gallery = as_gallery<decltype(zero)>(rows, probes, cosine, codes);
          // Some classes may be empty, but not so many that the result is out of proportion.
          const Index* known = indices(labels, gallery.rows, 2 * gallery.rows);
          const Index n_classes = 1 + span(known, gallery.rows).maxCoeff();
          return run(
              [&] { return class_distances(gallery, known, n_classes, probes, cosine, codes); });
        });
      },
      "gallery"_a, "labels"_a, "probes"_a, "cosine"_a, "codes"_a = py::none());

  m.def(
      "class_ranks",
      [](py::array rows, const Array<Index>& labels, py::array array, const Array<Index>& truth,
         bool cosine, const GalleryCodes* codes) {
        return with_precision(rows.dtype(), [&](auto zero) {
          const Samples probes = as_samples(array);
          const auto gallery = as_gallery<decltype(zero)>(rows, probes, cosine, codes);
          const Index* known = indices(labels, gallery.rows, gallery.rows);
          const Index* claimed = values(truth, probes.n, "there must be one label a probe");
          const Index n_classes = 1 + span(known, gallery.rows).maxCoeff();
          return run([&] {
            return class_ranks(gallery, known, n_classes, probes, claimed, cosine, codes);
          });
        });
      },
      "gallery"_a, "labels"_a, "probes"_a, "truth"_a, "cosine"_a, "codes"_a = py::none());
}

}  // namespace kronspace::bindings
