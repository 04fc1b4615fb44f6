#include "cupola/io/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>

#include "io/tables/sparse_rows.hpp"

namespace cupola::io {
namespace {

/// `count` of a part's columns, from `first`. A sparse part must be by columns.
Table::Part slice(const Table::Part& part, Index first, Index count) {
  Table::Part sliced{part.cells, {}, part.first_number + first, part.categorical, part.categories};
  if (auto* dense = std::get_if<Tensor>(&sliced.cells)) {
    *dense = dense->slice(1, first, count);
  } else {
    auto& sparse = std::get<SparseMatrix>(sliced.cells);
    sparse = slice_columns(sparse, first, count);
  }
  if (!part.names.empty()) {
    sliced.names.assign(part.names.begin() + first, part.names.begin() + first + count);
  }
  return sliced;
}

}  // namespace

Index Table::Part::rows() const {
  const auto* dense = std::get_if<Tensor>(&cells);
  return dense != nullptr ? dense->shape.at(0) : std::get<SparseMatrix>(cells).rows;
}

Index Table::Part::columns() const {
  const auto* dense = std::get_if<Tensor>(&cells);
  return dense != nullptr ? dense->shape.at(1) : std::get<SparseMatrix>(cells).columns;
}

void Table::append(Part part) {
  if (auto* dense = std::get_if<Tensor>(&part.cells)) {
    if (dense->rank() == 1) {
      dense->shape.push_back(1);
      dense->strides.push_back(1);
    }
    if (dense->rank() != 2) {
      throw InvalidInput(fmt::format("a table has rows and columns, not the shape ({}); reshape it",
                                     fmt::join(dense->shape, ", ")));
    }
  }
  if (!parts_.empty() && part.rows() != rows_) {
    throw InvalidInput(
        fmt::format("cannot add columns of {} rows to a table of {}", part.rows(), rows_));
  }
  if (!part.names.empty() && std::ssize(part.names) != part.columns()) {
    throw InvalidInput(fmt::format("{} names for {} columns", part.names.size(), part.columns()));
  }
  rows_ = part.rows();
  if (part.columns() > 0) {
    ends_.push_back(columns() + part.columns());
    parts_.push_back(std::move(part));
  }
}

std::string Table::name(Index column) const {
  const auto position = std::ranges::upper_bound(ends_, column) - ends_.begin();
  if (column < 0 || column >= columns()) {
    throw InvalidInput(fmt::format("there is no column {} among {}", column, columns()));
  }
  const Part& part = parts_[position];
  const Index within = column - (ends_[position] - part.columns());
  return part.names.empty() ? std::to_string(part.first_number + within) : part.names[within];
}

Index Table::find(std::string_view name) const {
  const std::string wanted(name);
  std::vector<Index> exact;
  std::vector<Index> loose;
  for (Index column = 0; column < columns(); ++column) {
    const std::string own = this->name(column);
    if (strcasecmp(own.c_str(), wanted.c_str()) == 0) {
      (own == wanted ? exact : loose).push_back(column);
    }
  }
  const std::vector<Index>& found = exact.empty() ? loose : exact;
  if (found.size() > 1) {
    throw InvalidInput(
        fmt::format("{} columns are named '{}'; rename all but one", found.size(), name));
  }
  if (found.empty()) {
    constexpr Index shown_at_each_end = 4;
    std::vector<std::string> names;
    for (Index column = 0; column < columns(); ++column) {
      if (column == shown_at_each_end && columns() > 2 * shown_at_each_end) {
        names.emplace_back("...");
        column = columns() - shown_at_each_end;
      }
      names.push_back(this->name(column));
    }
    throw InvalidInput(
        fmt::format("no column is named '{}'; the columns are {}", name, fmt::join(names, ", ")));
  }
  return found.front();
}

Table Table::take(Index column) {
  name(column);  // Throws if there is no such column.
  Table rest;
  Table taken;
  for (Part part : parts_) {
    const Index count = part.columns();
    if (column < 0 || column >= count) {
      rest.append(std::move(part));
    } else {
      if (auto* sparse = std::get_if<SparseMatrix>(&part.cells)) {
        *sparse = by_columns(*sparse);
      }
      rest.append(slice(part, 0, column));
      taken.append(slice(part, column, 1));
      rest.append(slice(part, column + 1, count - column - 1));
    }
    column -= count;
  }
  *this = std::move(rest);
  return taken;
}

}  // namespace cupola::io
