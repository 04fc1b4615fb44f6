#include "cupola/io/read_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/npy_format.hpp"
#include "io/tables/chunks.hpp"
#include "io/tables/formats.hpp"
#include "io/text.hpp"

namespace cupola::io {
namespace {

TableFormat format_of_extension(std::string_view extension) {
  using enum TableFormat;
  constexpr std::pair<std::string_view, TableFormat> known[] = {
      {".csv", delimited}, {".tsv", delimited}, {".tab", delimited},
      {".libsvm", libsvm}, {".svm", libsvm},    {".svmlight", libsvm},
      {".arff", arff},     {".npy", npy},       {".mtx", mtx}};
  const auto* found =
      std::ranges::find(known, extension, [](const auto& row) { return row.first; });
  return found != std::end(known) ? found->second : automatic;
}

Table read_matrix(Context& context, const InputFile& file) {
  Tensor cells = parse_npy(context, file);
  if (cells.rank() != 1 && cells.rank() != 2) {
    file.refuse(fmt::format("a table has rows and columns, not the shape ({}); reshape the array",
                            fmt::join(cells.shape, ", ")));
  }
  return cells;
}

TextInput open_text(const InputFile& file, Index skip_rows) {
  constexpr std::size_t sample_bytes = 65536;  // The rest is checked in parallel, later.
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::string_view text = file.bytes();
  if (text.starts_with("MATLAB ") && text.substr(0, 20).find("MAT-file") != std::string::npos) {
    file.refuse("MATLAB files are not read; save the table with writematrix(X, 'table.csv')");
  }
  require_text(file, text.substr(0, sample_bytes));
  take_prefix(text, byte_order_mark);
  const char line_break = find_line_break(text);
  for (Index line = 0; line < skip_rows && !text.empty(); ++line) {
    take_line(text, line_break);
  }
  return {file, text, line_break};
}

}  // namespace

Table read_table(Context& context, const std::filesystem::path& path, const ReadOptions& options) {
  using enum TableFormat;
  if (options.skip_rows < 0) {
    throw InvalidInput(fmt::format("skip_rows must be 0 or more, not {}", options.skip_rows));
  }
  const InputFile file(context, path);
  const TableFormat format =
      options.format == automatic ? format_of_extension(file.extension()) : options.format;
  if (format == npy || (format == automatic && file.bytes().starts_with(npy_magic))) {
    return read_matrix(context, file);
  }
  const TextInput input = open_text(file, options.skip_rows);
  if (format == mtx || (format == automatic && looks_like_matrix_market(input))) {
    return read_matrix_market(context, input);
  }
  if (format == arff || (format == automatic && looks_like_arff(input))) {
    return read_arff(context, input);
  }
  if (format == libsvm || (format == automatic && looks_like_libsvm(input))) {
    return read_libsvm(context, input);
  }
  return read_delimited(context, input, options);
}

}  // namespace cupola::io
