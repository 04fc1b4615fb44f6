#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "cupola/core/array.hpp"
#include "cupola/core/sparse_matrix.hpp"

namespace cupola::io {

/// Samples in rows and named columns, without a copy of the cells: a matrix, a sparse matrix, or
/// a data frame whose columns differ in type. A missing number is NaN.
class Table {
 public:
  /// Neighbouring columns that are stored together.
  struct Part {
    /// A tensor of rank 2, or of rank 1 for one column, which `append` gives a second axis.
    std::variant<Tensor, SparseMatrix> cells;

    /// One for each column. If empty, columns are named by number, from `first_number`.
    std::vector<std::string> names = {};
    Index first_number = 0;

    /// Whether the values only label categories, counting from 0; a negative one is missing.
    bool categorical = false;
    std::vector<std::string> categories = {};  ///< The text of each label, where it is known.

    Index rows() const;
    Index columns() const;
  };

  Table() = default;
  Table(Tensor cells) { append({std::move(cells)}); }
  Table(SparseMatrix cells) { append({std::move(cells)}); }

  /// From a `View`, an `Array` or a `std::vector`.
  template <class Cells>
    requires std::is_convertible_v<const Cells&, Tensor>
  Table(const Cells& cells) {
    Tensor tensor = cells;
    append({std::move(tensor)});
  }

  /// Adds columns on the right. Throws `InvalidInput` if the rank or the row count is wrong.
  void append(Part part);

  Index rows() const { return rows_; }
  Index columns() const { return ends_.empty() ? 0 : ends_.back(); }
  const std::vector<Part>& parts() const { return parts_; }

  std::string name(Index column) const;

  /// The column of that name: the exact name if there is one, else in any letter case. Throws
  /// `InvalidInput`, listing some names, if there is none or several.
  Index find(std::string_view name) const;

  /// Removes a column and returns it. The others keep their names.
  Table take(Index column);

 private:
  Index rows_ = 0;
  std::vector<Part> parts_;
  std::vector<Index> ends_;  ///< The number of columns up to the end of each part.
};

}  // namespace cupola::io
