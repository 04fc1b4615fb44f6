#pragma once

// What the readers of sparse text share.

#include <functional>
#include <vector>

#include "cupola/core/sparse_matrix.hpp"
#include "io/tables/chunks.hpp"

namespace cupola::io {

/// The entries of one chunk's rows.
struct SparseRows {
  std::vector<std::int32_t> columns;
  std::vector<double> values;
  std::vector<Index> ends;  ///< The number of entries up to the end of each row.

  void add(Index column, double value) {
    columns.push_back(static_cast<std::int32_t>(column));
    values.push_back(value);
  }
};

/// Calls `parse(row, its number, entries)` for each row, in parallel. Throws if a row names a
/// column twice.
std::vector<SparseRows> parse_sparse_rows(
    Context& context, const ChunkedText& text,
    const std::function<void(Row, Index, SparseRows&)>& parse);

/// The matrix as `by_columns` gives it, with integer values if all of them are whole.
SparseMatrix gather_columns(Context& context, std::vector<SparseRows> chunks, Index columns);

/// Some of the columns of such a matrix, without a copy.
SparseMatrix slice_columns(SparseMatrix matrix, Index first, Index count);

}  // namespace cupola::io
