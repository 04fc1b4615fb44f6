#pragma once

#include "cupola/core/view.hpp"

namespace cupola::linalg {

/// `count` columns, from `first`.
template <class T>
View<T, 2> columns_of(View<T, 2> matrix, Index first, Index count) {
  return matrix.transposed().slice(first, count).transposed();
}

/// For a matrix with contiguous rows or columns: whether it is the rows.
template <class T>
bool lies_by_rows(View<T, 2> matrix) {
  return matrix.strides[1] == 1;
}

/// The matrix or its transpose, whichever has contiguous rows.
template <class T>
View<T, 2> lines_of(View<T, 2> matrix) {
  return lies_by_rows(matrix) ? matrix : matrix.transposed();
}

}  // namespace cupola::linalg
