#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "cupola/core/context.hpp"
#include "cupola/io/table.hpp"

namespace cupola::io {

enum class TableFormat { automatic, delimited, libsvm, arff, npy, mtx };

constexpr std::array<const char*, 6> choices(TableFormat /*unused*/) {
  return {"auto", "delimited", "libsvm", "arff", "npy", "mtx"};
}

enum class DecimalMark { automatic, point, comma };

constexpr std::array<const char*, 3> choices(DecimalMark /*unused*/) {
  return {"auto", "point", "comma"};
}

enum class Header { automatic, yes, no };

constexpr std::array<const char*, 3> choices(Header /*unused*/) {
  return {"auto", "yes", "no"};
}

/// All but `format` and `skip_rows` concern delimited text only.
struct ReadOptions {
  TableFormat format = TableFormat::automatic;
  std::string separator = "auto";
  DecimalMark decimal = DecimalMark::automatic;
  Header header = Header::automatic;
  Index skip_rows = 0;
  std::vector<std::string> text_columns = {};

  static constexpr auto fields() {
    return std::tuple{
        Field{"format", &ReadOptions::format,
              "The table's format; auto goes by its extension, or else its contents."},
        Field{"separator", &ReadOptions::separator,
              "What separates cells: auto, tab, blanks or one character."},
        Field{"decimal", &ReadOptions::decimal, "The decimal mark."},
        Field{"header", &ReadOptions::header, "Whether the first row names the columns."},
        Field{"skip_rows", &ReadOptions::skip_rows, "Lines to ignore at the top of the file."},
        Field{"text_columns", &ReadOptions::text_columns,
              "Columns to read as categories even if they hold numbers."}};
  }
};

/// Reads CSV or other delimited text, LIBSVM, ARFF, Matrix Market or .npy, compressed or not; "-"
/// is standard input. Numbers from text are stored by column in the narrowest type that holds them
/// exactly, text becomes categorical parts, and sparse formats stay sparse. What is ambiguous
/// throws `InvalidInput`. docs/io/files.md has the rules.
Table read_table(Context& context, const std::filesystem::path& path,
                 const ReadOptions& options = {});

}  // namespace cupola::io
