#pragma once

// From a table as it comes to the matrix that arithmetic needs. `name` is the argument's, for
// errors.

#include <optional>
#include <string_view>

#include "cupola/core/context.hpp"
#include "cupola/io/table.hpp"

namespace cupola::linalg {

/// float32 if every column holds floating-point numbers of at most that size, and else float64.
DType real_type(const io::Table& table);

/// The table as one matrix of `type` (by default its `real_type`), on the device where it is, with
/// contiguous rows or columns that do not overlap. One that is so already is not copied. Sparse
/// parts are made dense. Throws `InvalidInput` for text, complex numbers or no cells.
Tensor real_matrix(Context& context, const io::Table& table, std::string_view name,
                   std::optional<DType> type = {});

/// The table as `by_columns` gives it, if any part of it is sparse. Values are `int64_t` or
/// `double`.
std::optional<SparseMatrix> sparse_matrix(Context& context, const io::Table& table,
                                          std::string_view name);

/// Throws `InvalidInput` with the place of the first NaN or infinity in a `real_matrix`, if it has
/// one. This reads the whole matrix, so call it once a pass of your own has met such a value.
/// `source` is the table that it came from, for the column's name.
void require_finite(Context& context, const Tensor& matrix, std::string_view name,
                    const io::Table& source = {});

/// Throws that error for one cell.
[[noreturn]] void refuse_cell(const io::Table& source, std::string_view name, Index row,
                              Index column);

}  // namespace cupola::linalg
