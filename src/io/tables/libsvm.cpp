#include <fmt/format.h>

#include <charconv>

#include "io/tables/formats.hpp"
#include "io/tables/numbers.hpp"
#include "io/tables/sparse_rows.hpp"
#include "io/text.hpp"

namespace cupola::io {
namespace {

Dialect dialect_of(const TextInput& input) {
  return {Syntax::libsvm, input.line_break, Dialect::blanks};
}

double parse_label(const InputFile& file, std::string_view word) {
  if (const std::optional<double> label = parse_plain(word)) {
    return *label;
  }
  const char* problem = word.find(',') != std::string_view::npos
                            ? "gives several labels; keep one label for each row"
                            : "is not a label; start each row with one number";
  file.refuse(word.begin(), fmt::format("{} {}", excerpt(word), problem));
}

void add_pair(const InputFile& file, std::string_view word, SparseRows& entries) {
  std::uint64_t index = 0;
  const auto [colon, error] = std::from_chars(word.begin(), word.end(), index);
  const bool has_index = colon != word.begin() && colon != word.end() && *colon == ':';
  const std::optional<double> value =
      has_index ? parse_plain({colon + 1, word.end()}) : std::nullopt;
  if (!value) {
    file.refuse(word.begin(),
                fmt::format("{} is not an index and a number; write it as 12:0.5", excerpt(word)));
  }
  if (error != std::errc() || index >= max_sparse_columns) {
    file.refuse(word.begin(),
                fmt::format("the index in {} is past the limit of {}; renumber the features",
                            excerpt(word), max_sparse_columns - 1));
  }
  entries.add(static_cast<Index>(index), *value);
}

Tensor label_column(std::vector<double> labels) {
  if (std::ranges::all_of(labels, is_whole)) {
    return std::vector<Index>(labels.begin(), labels.end());
  }
  return {std::move(labels)};
}

}  // namespace

bool looks_like_libsvm(const TextInput& input) {
  constexpr int most_rows = 100;  // Rows of zeros alone have only their label.
  RowScanner scanner(input.text, dialect_of(input));
  Row row;
  for (int number = 0; number < most_rows && scanner.next(row); ++number) {
    std::string_view rest = row.text();
    const std::string_view label = take_word(rest);
    if (rest.empty()) {
      continue;
    }
    for (std::string_view word = take_word(rest); !word.empty(); word = take_word(rest)) {
      const std::size_t colon = word.find(':');
      if (colon == std::string_view::npos || !parse_plain(word.substr(colon + 1))) {
        return false;
      }
    }
    return parse_plain(label.substr(0, label.find(','))).has_value();
  }
  return false;
}

Table read_libsvm(Context& context, const TextInput& input) {
  const ChunkedText text = cut_into_chunks(context, input.file, input.text, dialect_of(input));
  std::vector<double> labels(text.rows());
  std::vector<SparseRows> chunks =
      parse_sparse_rows(context, text, [&](Row row, Index number, SparseRows& entries) {
        std::string_view rest = row.text();
        labels[number] = parse_label(input.file, take_word(rest));
        for (std::string_view word = take_word(rest); !word.empty(); word = take_word(rest)) {
          if (!word.starts_with("qid:")) {
            add_pair(input.file, word, entries);
          }
        }
      });

  std::int32_t lowest = 1;
  std::int32_t highest = 0;
  for (const SparseRows& chunk : chunks) {
    for (const std::int32_t index : chunk.columns) {
      lowest = std::min(lowest, index);
      highest = std::max(highest, index);
    }
  }
  const SparseMatrix features = gather_columns(context, std::move(chunks), highest + 1);

  Table table;
  table.append({.cells = label_column(std::move(labels)), .names = {"label"}});
  table.append(
      {.cells = slice_columns(features, lowest, highest + 1 - lowest), .first_number = lowest});
  return table;
}

}  // namespace cupola::io
