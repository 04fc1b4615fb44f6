#pragma once

// Lloyd's method as the textbook has it, with sums in long double and scikit-learn's rule for empty
// clusters.

#include <algorithm>
#include <numeric>
#include <vector>

#include "cupola/core/view.hpp"

namespace cupola::learn::oracle {

struct Clusters {
  std::vector<std::int32_t> labels;
  std::vector<double> centers;
  std::vector<double> distances;
  double inertia = 0;
  int iterations = 0;
};

template <class T>
void assign(View<const T, 2> points, const std::vector<double>& weights, Clusters& clusters) {
  const Index columns = points.shape[1];
  clusters.labels.assign(points.shape[0], 0);
  clusters.distances.assign(points.shape[0], HUGE_VAL);
  clusters.inertia = 0;
  for (Index row = 0; row < points.shape[0]; ++row) {
    const T* point = &points(row, 0);
    for (int center = 0; center * columns < std::ssize(clusters.centers); ++center) {
      const double* cells = &clusters.centers[center * columns];
      double distance = 0;
      for (Index column = 0; column < columns; ++column) {
        distance += (point[column] - cells[column]) * (point[column] - cells[column]);
      }
      if (distance < clusters.distances[row]) {
        clusters.distances[row] = distance;
        clusters.labels[row] = center;
      }
    }
    clusters.inertia += (weights.empty() ? 1 : weights[row]) * clusters.distances[row];
  }
}

inline void fill_empty(Index k, Clusters& clusters) {
  std::vector<Index> farthest(clusters.labels.size());
  std::iota(farthest.begin(), farthest.end(), 0);
  std::ranges::stable_sort(farthest, {}, [&](Index row) { return -clusters.distances[row]; });
  std::vector<bool> is_filled(k);
  for (const std::int32_t label : clusters.labels) {
    is_filled[label] = true;
  }
  auto next = farthest.begin();
  for (int cluster = 0; cluster < k; ++cluster) {
    if (!is_filled[cluster] && clusters.distances[*next] > 0) {
      clusters.labels[*next++] = cluster;
    }
  }
}

template <class T>
Clusters lloyd(View<const T, 2> points, std::vector<double> start, int most_iterations,
               const std::vector<double>& weights = {}) {
  const Index columns = points.shape[1];
  const Index k = std::ssize(start) / columns;
  Clusters clusters{{}, std::move(start), {}};
  for (std::vector<double> before;
       before != clusters.centers && clusters.iterations < most_iterations; ++clusters.iterations) {
    assign(points, weights, clusters);
    fill_empty(k, clusters);
    std::vector<long double> sums(k * columns);
    std::vector<long double> sizes(k);
    for (Index row = 0; row < points.shape[0]; ++row) {
      const long double weight = weights.empty() ? 1 : weights[row];
      sizes[clusters.labels[row]] += weight;
      for (Index column = 0; column < columns; ++column) {
        sums[clusters.labels[row] * columns + column] += weight * points(row, column);
      }
    }
    before = clusters.centers;
    for (Index cell = 0; cell < k * columns; ++cell) {
      if (sizes[cell / columns] > 0) {
        clusters.centers[cell] = static_cast<double>(sums[cell] / sizes[cell / columns]);
      }
    }
  }
  assign(points, weights, clusters);
  return clusters;
}

}  // namespace cupola::learn::oracle
