#pragma once

#include "cupola/core/dtype.hpp"
#include "cupola/exec/backend.hpp"

namespace cupola::linalg::svd {

/// A matrix on a GPU in half precision, for the tensor cores.
class HalfCopy {
 public:
  /// It takes cells of up to `headroom` times the magnitude that it expects.
  static constexpr double headroom = 128;

  HalfCopy(exec::Gpu on, Extent<2> shape, bool by_rows, double expected);

  /// Sets the rows from `first`, a multiple of 8. The panel lies as the copy does.
  template <class T>
  void fill(View<const T, 2> panel, Index first);

  /// The largest magnitude that `fill` met; infinity if there was a NaN.
  double largest() const;

  /// B' B x, where B is the matrix times `scale` and x has columns no longer than 1.
  Array<double, 2> multiply_twice(View<const double, 2> x, double scale) const;

 private:
  exec::Gpu on_;
  int exponent_;  ///< The copy is the matrix times 2 to this power.
  Array<Float16, 2> storage_;
  View<Float16, 2> cells_;
  Array<unsigned> largest_bits_;  ///< Of a float, in the copy's scale.
};

}  // namespace cupola::linalg::svd
