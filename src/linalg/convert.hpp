#pragma once

#include "cupola/exec/backend.hpp"

namespace cupola::linalg {

template <class On>
struct Convert {
  /// Copies a matrix of any real type into one of float or double of the same shape.
  static void copy(On on, const Tensor& source, const Tensor& destination);

  /// The first cell, counting by rows, that is NaN or infinite; the matrix's size if none is.
  static Index first_not_finite(On on, const Tensor& matrix);
};

}  // namespace cupola::linalg
