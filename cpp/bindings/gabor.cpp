#include "kronspace/gabor.hpp"

#include "arrays.hpp"

namespace kronspace::bindings {

/// The one place that checks the settings, for Python's `Gabor` too.
static void check(const GaborSettings& s) {
  const auto within = [](double value, double low, double high) {
    return low <= value && value <= high;
  };
  require(within(double(s.frequencies.size()), 1, 64), "frequencies must hold 1 to 64 values");
  for (double frequency : s.frequencies)
    require(within(frequency, 0.01, EIGEN_PI), "frequencies must lie between 0.01 and pi");
  require(within(double(s.orientations), 1, 64), "orientations must lie between 1 and 64");
  require(within(s.sigma, 0.5, 20), "sigma must lie between 0.5 and 20");
  require(within(s.offset, 1e-6, 100), "offset must lie between 1e-6 and 100");
  require(within(s.slope, -4, 4), "slope must lie between -4 and 4");
  require(within(s.damping, 0, 100), "damping must lie between 0 and 100");
}

void bind_gabor(py::module_& m) {
  m.def(
      "gabor",
      [](py::array array, const std::vector<double>& frequencies, Index orientations, double sigma,
         double offset, double slope, double damping, bool reflect) {
        const Samples X = as_samples(array);
        require(X.shape.size() == 2, "images must have shape (n_samples, rows, columns)");
        const GaborSettings settings{frequencies, orientations, sigma,  offset,
                                     slope,       damping,      reflect};
        check(settings);
        return run([&] { return gabor(X, settings); });
      },
      "X"_a, py::kw_only(), "frequencies"_a, "orientations"_a, "sigma"_a, "offset"_a, "slope"_a,
      "damping"_a, "reflect"_a);
}

}  // namespace kronspace::bindings
