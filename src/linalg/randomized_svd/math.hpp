#pragma once

// The formulas that steer the iteration. "Values" are estimates of B's singular values from a
// subspace, descending; "squares" are the eigenvalues of B' B.

#include <cmath>
#include <vector>

#include "cupola/core/portable.hpp"

namespace cupola::linalg::svd {

/// The power of two that brings `largest` near 1.
inline double unit_scale(double largest) {
  constexpr int most_exponent = 1000;
  return largest == 0 ? 1 : std::ldexp(1, -greater(std::ilogb(largest), -most_exponent));
}

/// The largest relative error among the first k values.
///
/// A square whose vector has the residual p, and which lies g above the squares that the subspace
/// misses, is out by at most 2 p^2 / (g + sqrt(g^2 + 4 p^2)). The last square stands in for those
/// that are missed. It is too low, so only half of the gap is trusted. A residual within the
/// rounding of the largest value does not count, or a matrix of low rank would never converge.
inline double estimated_error(const std::vector<double>& values,
                              const std::vector<double>& residuals, Index k, double epsilon) {
  const double rounding = 8 * epsilon * values.front();
  double worst = 0;
  for (Index i = 0; i < k; ++i) {
    const double gap = (values[i] - values.back()) * (values[i] + values.back()) / 2;
    const double p = values[i] * residuals[i];
    const double error =
        p > 0 ? residuals[i] * p / (gap + std::hypot(gap, 2 * p)) : residuals[i] / 2;
    worst = residuals[i] > rounding ? greater(worst, error / greater(values[i], error)) : worst;
  }
  return worst;
}

/// The squares from 0 to `edge` are to be damped. Chebyshev's polynomials on that interval grow
/// fastest outside it, and follow x' = (B' B - shift) x - momentum x_before.
struct Filter {
  /// From the k-th square and the last. The margin keeps a cluster that holds both growing.
  Filter(double wanted_square, double last_square)
      : wanted(wanted_square), edge(lesser(last_square, 0.98 * wanted_square)) {}

  double shift() const { return edge / 2; }
  double momentum() const { return edge * edge / 16; }

  /// The least factor by which a step shrinks the error of the k-th value.
  double gain() const { return edge > 0 ? std::pow(wanted / shift() - 1, 2) : HUGE_VAL; }

  double wanted;
  double edge;
};

}  // namespace cupola::linalg::svd
