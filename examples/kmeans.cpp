// Finds two groups among six points in the plane.

#include <cupola/learn/kmeans.hpp>
#include <iostream>

int main() {
  using namespace cupola;

  const float cells[] = {0, 0, 0, 1, 1, 0, 9, 9, 9, 8, 8, 9};
  const View<const float, 2> points(cells, {6, 2});

  Context context;
  const learn::Clustering found = learn::kmeans(context, points, 2, {.n_init = 3});
  for (const int label : found.labels.to_vector()) {
    std::cout << label << ' ';
  }
  std::cout << "inertia " << found.inertia << '\n';
}
