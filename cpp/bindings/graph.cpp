#include "kronspace/graph.hpp"

#include "arrays.hpp"

namespace kronspace::bindings {

static void check_sigma(std::optional<double> sigma) {
  require(!sigma || *sigma > 0, "sigma must be positive");
}

void bind_graph(py::module_& m) {
  m.def(
      "pairwise",
      [](py::array left, py::array right, std::optional<double> sigma) {
        return with_precision(left.dtype(), [&](auto zero) {
          using T = decltype(zero);
          const View<const T> A = as_rows<T>(left), B = as_rows<T>(right);
          require(A.cols == B.cols, "A and B must have the same number of columns");
          check_sigma(sigma);
          return run([&] { return pairwise(A, B, sigma); });
        });
      },
      "A"_a, "B"_a, "sigma"_a = py::none());

  m.def(
      "laplacian_products",
      [](py::array rows, const std::vector<Index>& class_sizes, std::optional<double> sigma,
         Index budget) {
        return with_precision(rows.dtype(), [&](auto zero) {
          const auto X = as_rows<decltype(zero)>(rows);
          require(X.rows > 1, "a graph needs two samples");
          Index left = X.rows;
          for (Index size : class_sizes) {
            require(0 < size && size <= left, "class sizes must add up to the number of samples");
            left -= size;
          }
          require(left == 0, "class sizes must add up to the number of samples");
          check_sigma(sigma);
          auto out = released([&] { return laplacian_products(X, class_sizes, sigma, budget); });
          return py::object(py::make_tuple(std::move(out.total.Z), std::move(out.within.Z),
                                           out.total.trace, out.within.trace, out.sigma));
        });
      },
      "X"_a, "class_sizes"_a, "sigma"_a, "budget"_a);
}

}  // namespace kronspace::bindings
