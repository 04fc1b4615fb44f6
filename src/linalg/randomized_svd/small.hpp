#pragma once

// Factorizations of the small symmetric matrices, on the host. A GPU waits for each, so their
// inner loops are vectorised.

#include <cfloat>
#include <vector>

#include "cupola/core/array.hpp"
#include "cupola/core/context.hpp"

namespace cupola::linalg::svd {

struct Eigenpairs {
  std::vector<double> values;  ///< Descending.
  Array<double, 2> vectors;    ///< In rows.
};

/// A positive semidefinite matrix, symmetric but for rounding, reduced by Householder reflections.
class Tridiagonal {
 public:
  Tridiagonal(Context& context, View<const double, 2> matrix);

  /// One eigenvalue, by bisection; rank 0 is the largest.
  double eigenvalue(Index rank) const;

  /// Writes a unit vector close to that of the eigenvalue near `value`, by inverse iteration.
  void eigenvector(double value, double* x) const;

  /// By the QR algorithm with Wilkinson's shift.
  Eigenpairs eigenpairs(Context& context) const;

 private:
  std::vector<double> pivots(double shift) const;
  Array<double, 2> axes(Context& context) const;

  Index size_;
  double unit_ = DBL_MIN;  ///< The others are in this unit, so that their squares are in range.
  std::vector<double> diagonal_;
  std::vector<double> beside_;
  Array<double, 2> reflectors_;  ///< Row i holds v, for I - v v', in its first i elements.
};

/// What makes some columns orthonormal, in order.
struct Whitening {
  Array<double, 2> rows;         ///< Row i has the weights of the columns that give the i-th.
  std::vector<Index> dependent;  ///< Columns that add nothing to the earlier; their rows are 0.
  double amplification = 1;      ///< About the factor from rounding to the loss of orthogonality.
};

/// The inverse of the Cholesky factor of the columns' Gram matrix.
Whitening whiten(Context& context, View<const double, 2> gram);

}  // namespace cupola::linalg::svd
