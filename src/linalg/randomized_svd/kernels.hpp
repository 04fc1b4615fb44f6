#pragma once

#include "cupola/core/random.hpp"
#include "cupola/exec/backend.hpp"

namespace cupola::linalg::svd {

/// Rows or columns of a sparse matrix, on one device.
struct SparseLines {
  View<const Index> offsets;
  View<const std::int32_t> indices;
  View<const double> values;
};

/// Loops on blocks of vectors.
template <class On>
struct BlockKernels {
  /// Uniform entries, in columns no longer than 1.
  static void randomize(On on, View<double, 2> block, Random random);

  /// y += factor x.
  static void add(On on, View<double, 2> y, double factor, View<const double, 2> x);

  /// For each column, the sign of its entry of largest magnitude.
  static void find_signs(On on, View<const double, 2> block, View<double> signs);

  /// Row i of y is the product of line i with x.
  static void multiply_sparse(On on, SparseLines lines, View<const double, 2> x, View<double, 2> y);
};

/// Loops on a dense matrix, or some rows of one, with contiguous rows or columns.
template <class On, class T>
struct PanelKernels {
  /// The largest magnitude; infinity if there is a NaN.
  static double largest(On on, View<const T, 2> panel);

  static double sum_of_squares(On on, View<const T, 2> panel);

  /// Adds the sum of each column over `divisor` to `means`.
  static void add_means(On on, View<const T, 2> panel, Index divisor, View<double> means);

  /// out = (panel - offsets) scale. `out` lies as `panel` does, and may be it.
  static void adjust(On on, View<const T, 2> panel, View<const double, 2> offsets, double scale,
                     View<T, 2> out);

  /// The first columns of `block`, each times its sign.
  static void copy_signed(On on, View<const double, 2> block, View<const double> signs,
                          View<T, 2> out);
};

}  // namespace cupola::linalg::svd
