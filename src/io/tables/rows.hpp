#pragma once

// How text is cut into rows and cells.

#include <string>
#include <string_view>
#include <vector>

#include "cupola/core/portable.hpp"

namespace cupola::io {

enum class Syntax {
  csv,     ///< Double quotes, doubled within, may span lines. Comment lines start with #.
  arff,    ///< Either quote, with backslash escapes. Comments start with %.
  libsvm,  ///< No quotes. Comments start with #.
};

struct Dialect {
  static constexpr char blanks = ' ';  ///< As a separator: any run of spaces and tabs.

  Syntax syntax = Syntax::csv;
  char line_break = '\n';
  char separator = ',';
  char decimal = '.';
  Index width = 0;  ///< Cells in a row, if known. It tells a row such as "#1,x" from a comment.
};

struct Cell {
  std::string_view text;  ///< Without its padding and quotes, but with its escapes.
  bool quoted = false;
  bool broken = false;  ///< Its opening quote has no fitting close, and swallows later lines.

  std::string unescaped(Syntax syntax) const;
};

/// What remains to be read of a row.
struct Row {
  const char* next = nullptr;  ///< Null after the last cell.
  const char* end = nullptr;

  bool has_cell() const { return next != nullptr; }
  std::string_view text() const { return {next, end}; }

  /// Moves past a cell that stops at `stop`: a separator, or the end.
  void move_past(const char* stop) { next = stop == end ? nullptr : stop + 1; }

  Cell take_cell(const Dialect& dialect);
  std::vector<Cell> cells(const Dialect& dialect) const;
};

/// Finds the rows that hold data, passing over comments and empty rows.
class RowScanner {
 public:
  /// `text` must start where a row does.
  RowScanner(std::string_view text, const Dialect& dialect)
      : dialect_(dialect), position_(text.begin()), end_(text.end()), quote_(text.begin()) {}

  /// Finds the next row that starts before `limit`; false if there is none.
  bool next(Row& row, const char* limit);
  bool next(Row& row) { return next(row, end_); }

  /// Where the next line starts.
  const char* position() const { return position_; }

 private:
  bool is_comment(std::string_view line) const;
  bool is_empty(std::string_view line) const;
  const char* end_of_quoted_row(const char* line_end);

  Dialect dialect_;
  const char* position_;
  const char* end_;
  const char* quote_;  ///< There is no quote between `position_` and this.
};

/// '\r' for text whose lines end in that alone; otherwise '\n'.
char find_line_break(std::string_view text);

/// Removes and returns the first line, without its line break.
std::string_view take_line(std::string_view& text, char line_break);

/// The quote that closes the one at `open`, or else `end`.
const char* closing_quote(const char* open, const char* end, Syntax syntax);

}  // namespace cupola::io
