#pragma once

// The reader of rows that have a cell for every column, which delimited text and ARFF share.

#include <string>
#include <vector>

#include "cupola/io/table.hpp"
#include "io/tables/chunks.hpp"

namespace cupola::io {

/// What a column is known to hold before it is read.
enum class Content : std::uint8_t {
  anything,
  numbers,
  text,
  filler,     ///< Probably nothing. It is left out if so, and rows may end before it.
  row_names,  ///< Not data.
};

struct Schema {
  std::vector<Content> contents;
  std::vector<std::string> names;  ///< Empty if the columns are named by number.

  /// For each column, the only categories allowed, or none for any. May be empty for all.
  std::vector<std::vector<std::string>> categories;

  Index size() const { return std::ssize(contents); }
  std::string name(Index column) const {
    return names.empty() ? std::to_string(column) : names[column];
  }
  bool is_declared(Index column) const {
    return !categories.empty() && !categories[column].empty();
  }
};

Table read_columns(Context& context, const ChunkedText& text, const Schema& schema);

/// For a value at `where` that is not a number, or not a category, as the schema demands.
[[noreturn]] void refuse_value(const InputFile& file, const char* where, const Schema& schema,
                               Index column, std::string_view value);

}  // namespace cupola::io
