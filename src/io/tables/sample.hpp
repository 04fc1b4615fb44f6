#pragma once

#include <vector>

#include "io/tables/rows.hpp"

namespace cupola::io {

/// The first rows of delimited text, from which its layout is worked out.
struct Sample {
  enum class Look : std::uint8_t { empty, missing, number, word };

  struct Line {
    Row row;
    std::vector<Cell> cells;
    std::vector<Look> looks;

    Line(Row whole, const Dialect& dialect);

    Index size() const { return std::ssize(cells); }
    Index count(Look look) const;
    Index filled() const { return size() - count(Look::empty); }

    /// The cells up to the last that is not empty.
    Index used() const;

    /// `Look::empty` past the end.
    Look look(Index column) const { return column < size() ? looks[column] : Look::empty; }
  };

  Sample(std::string_view text, const Dialect& dialect);

  std::vector<Line> lines;
  Index width = 0;  ///< The most common number of cells; on a tie, that of the later lines.
};

}  // namespace cupola::io
