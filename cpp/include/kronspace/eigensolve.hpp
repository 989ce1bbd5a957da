// Small symmetric eigenproblems, and the sign rule for their vectors.
#pragma once

#include <Eigen/Eigenvalues>
#include <stdexcept>

#include "kronspace/matrix.hpp"

namespace kronspace {

/// Eigenvalues from the largest down, and their vectors as columns.
struct Spectrum {
  Vector<double> values;
  Matrix<double> vectors;
};

/// Solve A v = lambda v.
inline Spectrum eigensolve(const Eigen::MatrixXd& A) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(A);
  if (solver.info() != Eigen::Success) throw std::domain_error("the eigensolver did not converge");
  return {solver.eigenvalues().reverse(), solver.eigenvectors().rowwise().reverse()};
}

/// Solve A v = lambda B v, with v^T B v = 1.
inline Spectrum eigensolve(const Eigen::MatrixXd& A, const Eigen::MatrixXd& B) {
  const Eigen::LLT<Eigen::MatrixXd> cholesky(B);
  if (cholesky.info() != Eigen::Success) throw std::domain_error("B is not positive definite");
  const Eigen::MatrixXd half = cholesky.matrixL().solve(A);
  Spectrum spectrum = eigensolve(cholesky.matrixL().solve(half.transpose()));
  spectrum.vectors = cholesky.matrixU().solve(Eigen::MatrixXd(spectrum.vectors));
  return spectrum;
}

/// Give each column the sign that makes positive its first entry of nearly the largest magnitude.
/// The largest itself would be a toss-up on mirror-symmetric data.
inline Matrix<double> flip_signs(Matrix<double> vectors) {
  for (auto column : vectors.colwise()) {
    const double large = (1 - 1e-3) * column.cwiseAbs().maxCoeff();
    const auto first =
        std::find_if(column.begin(), column.end(), [&](double x) { return std::abs(x) >= large; });
    if (first != column.end() && *first < 0) column = -column;
  }
  return vectors;
}

}  // namespace kronspace
