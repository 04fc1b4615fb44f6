#pragma once

#include "cupola/core/context.hpp"
#include "cupola/core/tensor.hpp"

namespace cupola {

/// A compressed sparse matrix in host memory, as SciPy holds one. Entries may be in any order
/// within a line; entries at one position add up, in their own type.
struct SparseMatrix {
  enum class Order {
    rows,     ///< CSR: a line is a row.
    columns,  ///< CSC: a line is a column.
  };

  Order order = Order::rows;
  Index rows = 0;
  Index columns = 0;
  Tensor offsets;  ///< Line `i` holds the entries from `offsets[i]` up to `offsets[i + 1]`.
  Tensor indices;  ///< Each entry's position in its line, from 0.
  Tensor values;
};

/// The largest number of columns that `by_columns` takes.
inline constexpr Index max_sparse_columns = Index{1} << 26;

/// The same matrix by columns, with `int64_t` offsets and ascending, distinct `int32_t` indices.
/// Values of `uint64_t` stay so, other integers and booleans become `int64_t`, and the rest
/// `double`. A matrix that is so already is not copied. Throws `InvalidInput` if the index arrays
/// are corrupt.
SparseMatrix by_columns(Context& context, const SparseMatrix& matrix);

/// The same on the calling thread.
SparseMatrix by_columns(const SparseMatrix& matrix);

}  // namespace cupola
