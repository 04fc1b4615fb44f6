// The first principal component of points along a line.

#include <cupola/linalg/randomized_svd.hpp>
#include <iostream>

int main() {
  using namespace cupola;
  const std::vector<double> points{0, 1, 3, 5, 6, 9, 9, 13};
  const View<const double, 2> matrix(points.data(), {4, 2});

  Context context;
  const linalg::Pca found = linalg::pca(context, matrix, 1, {.tolerance = 1e-6});
  const auto components = found.vt.read().view<double, 2>();
  std::cout << "direction " << components(0, 0) << ' ' << components(0, 1) << '\n';
}
