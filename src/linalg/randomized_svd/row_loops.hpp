#pragma once

// The loops that the small factorizations spend their time in, built for the CPU's instructions.

#include <vector>

#include "cupola/core/view.hpp"

namespace cupola::linalg::svd {

/// Rows and vectors are padded to whole multiples of this, and the loops run over the padding too.
inline constexpr Index row_multiple = 8;

/// The outer product of a column and a row.
struct Outer {
  const double* column;
  const double* row;
};

/// Rows x, y become cosine x + sine y, cosine y - sine x.
struct Rotation {
  double cosine;
  double sine;
};

/// Runs of rotations. In a run, each takes the second row of the one before, and the next row.
struct Sweeps {
  struct Run {
    Index first_row;
    Index last_row;
  };

  std::vector<Run> runs;
  std::vector<Rotation> rotations;
};

struct RowLoops {
  /// sum = weights' rows.
  void (*combine)(View<const double, 2> rows, const double* weights, double* sum);

  /// rows -= first + second.
  void (*subtract)(View<double, 2> rows, Outer first, Outer second);

  void (*rotate)(View<double, 2> rows, const Sweeps& sweeps);
};

RowLoops row_loops();

}  // namespace cupola::linalg::svd
