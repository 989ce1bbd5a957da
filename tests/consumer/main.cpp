#include <iostream>
#include <kronspace/product.hpp>

int main() {
  using Matrix = kronspace::Matrix<double>;
  const Matrix A = Matrix::Random(300, 70), B = Matrix::Random(70, 90);
  const Matrix C = kronspace::product<double>(kronspace::view(A), kronspace::view(B));
  const double error = (C - A * B).norm();
  std::cout << "error " << error << " on " << kronspace::max_threads() << " threads\n";
  return error < 1e-10 ? 0 : 1;
}
