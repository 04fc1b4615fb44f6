#pragma once

#include "cupola/linalg/randomized_svd.hpp"
#include "linalg/randomized_svd/operator.hpp"

namespace cupola::linalg::svd {

/// Singular values and vectors of B, as many as the blocks are wide.
struct Triplets {
  Block left;
  std::vector<double> values;
  Block right;
  std::vector<double> residuals;
  double error = 0;  ///< Of the first k.
  int iterations = 0;
};

/// Iterates as `options` ask. `epsilon` is the rounding of the matrix's type.
template <class On>
Triplets find_triplets(On on, Operator& matrix, const Request& request, Index k, double epsilon,
                       const SvdOptions& options);

}  // namespace cupola::linalg::svd
