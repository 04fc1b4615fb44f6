// NIST's Matrix Market format: a banner, comments, a line of sizes, then a line for each entry.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <limits>
#include <numeric>

#include "io/tables/chunks.hpp"
#include "io/tables/formats.hpp"
#include "io/tables/numbers.hpp"
#include "io/text.hpp"

namespace cupola::io {
namespace {

constexpr std::string_view banner_word = "%%matrixmarket";

struct Layout {
  bool is_sparse = false;
  bool has_values = true;
  int mirror = 0;  ///< What an entry is multiplied by across the diagonal; 0 if both are stored.
  Index rows = 0;
  Index columns = 0;
  Index entries = 0;
};

struct Triple {
  std::int32_t row = 0;
  std::int32_t column = 0;
  double value = 1;
};

/// The position among `choices` of the banner's next word.
int take_choice(const InputFile& file, std::string_view& line,
                std::initializer_list<std::string_view> choices) {
  const std::string_view word = take_word(line);
  const auto* found =
      std::ranges::find_if(choices, [&](std::string_view choice) { return is_word(word, choice); });
  if (found == choices.end()) {
    file.refuse(word.begin(), fmt::format("the Matrix Market banner has {} where it needs {}",
                                          excerpt(word), fmt::join(choices, " or ")));
  }
  return static_cast<int>(found - choices.begin());
}

Index take_count(const InputFile& file, std::string_view& line, const char* what, Index least,
                 Index most) {
  const std::string_view word = take_word(line);
  Index count = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), count);
  if (error != std::errc() || end != word.end() || count < least || count > most) {
    file.refuse(word.begin(), fmt::format("{} must be a whole number from {} to {}, not {}", what,
                                          least, most, excerpt(word)));
  }
  return count;
}

void require_end(const InputFile& file, std::string_view line) {
  if (const std::string_view word = take_word(line); !word.empty()) {
    file.refuse(word.begin(), fmt::format("{} is one word too many; remove it", excerpt(word)));
  }
}

Layout take_layout(const InputFile& file, std::string_view& text, char line_break) {
  Layout layout;
  std::string_view line = take_line(text, line_break);
  take_choice(file, line, {banner_word});
  take_choice(file, line, {"matrix"});
  layout.is_sparse = take_choice(file, line, {"array", "coordinate"}) == 1;
  layout.has_values =
      take_choice(file, line, {"pattern", "real", "double", "integer"}) > 0 || !layout.is_sparse;
  layout.mirror = take_choice(file, line, {"skew-symmetric", "general", "symmetric"}) - 1;

  line = {};
  while (line.empty() || line.starts_with('%')) {
    if (text.empty()) {
      refuse_empty(file);
    }
    line = trim(take_line(text, line_break));
  }
  layout.rows =
      take_count(file, line, "the number of rows", 1, std::numeric_limits<std::int32_t>::max());
  layout.columns = take_count(file, line, "the number of columns", 1, max_sparse_columns);
  if (layout.mirror != 0 && layout.rows != layout.columns) {
    file.refuse(line.begin(), fmt::format("a symmetric matrix is square, not {} x {}", layout.rows,
                                          layout.columns));
  }
  layout.entries = layout.is_sparse     ? take_count(file, line, "the number of entries", 0,
                                                     std::numeric_limits<Index>::max())
                   : layout.mirror == 0 ? layout.rows * layout.columns
                                        : layout.rows * (layout.rows + layout.mirror) / 2;
  require_end(file, line);
  return layout;
}

Triple parse_entry(const InputFile& file, const Layout& layout, std::string_view line) {
  Triple entry;
  if (layout.is_sparse) {
    entry.row = static_cast<std::int32_t>(take_count(file, line, "a row", 1, layout.rows) - 1);
    entry.column =
        static_cast<std::int32_t>(take_count(file, line, "a column", 1, layout.columns) - 1);
  }
  if (layout.has_values) {
    const std::string_view word = take_word(line);
    const std::optional<double> value = parse_plain(word);
    if (!value) {
      file.refuse(word.begin(), fmt::format("{} is not a number", excerpt(word)));
    }
    entry.value = *value;
  }
  require_end(file, line);
  return entry;
}

std::vector<Triple> parse_entries(Context& context, const TextInput& body, const Layout& layout) {
  if (layout.entries == 0 && body.text.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    return {};
  }
  const Dialect dialect{Syntax::arff, body.line_break, Dialect::blanks};  // For its comments.
  const ChunkedText text = cut_into_chunks(context, body.file, body.text, dialect);
  if (text.rows() != layout.entries) {
    body.file.refuse(fmt::format("its header promises {} entries, but it has {}; is it cut short?",
                                 layout.entries, text.rows()));
  }
  std::vector<Triple> entries(layout.entries);
  text.for_each_chunk(context, [&](Index number) {
    RowScanner scanner(text.chunks[number].text, dialect);
    Index entry = text.chunks[number].first_row;
    for (Row row; scanner.next(row);) {
      entries[entry++] = parse_entry(body.file, layout, row.text());
    }
  });
  return entries;
}

/// The entries run down the columns, from the diagonal if the rest is mirrored.
Tensor dense_matrix(const Layout& layout, const std::vector<Triple>& entries) {
  std::vector<double> cells(layout.rows * layout.columns);
  auto entry = entries.begin();
  for (Index column = 0; column < layout.columns; ++column) {
    const Index first = layout.mirror == 0 ? 0 : column + (layout.mirror < 0 ? 1 : 0);
    for (Index row = first; row < layout.rows; ++row, ++entry) {
      cells[column * layout.rows + row] = entry->value;
      if (layout.mirror != 0) {
        cells[row * layout.rows + column] = layout.mirror * entry->value;
      }
    }
  }
  Tensor matrix = std::move(cells);
  matrix.shape = {layout.rows, layout.columns};
  matrix.strides = {1, layout.rows};
  return matrix;
}

SparseMatrix sparse_matrix(Context& context, const Layout& layout, std::vector<Triple> entries) {
  for (Index i = 0; layout.mirror != 0 && i < layout.entries; ++i) {
    if (const Triple entry = entries[i]; entry.row != entry.column) {
      entries.push_back({entry.column, entry.row, layout.mirror * entry.value});
    }
  }
  std::vector<Index> offsets(layout.columns + 1);
  for (const Triple& entry : entries) {
    ++offsets[entry.column + 1];
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  std::vector<Index> next = offsets;
  std::vector<std::int32_t> rows(entries.size());
  std::vector<double> values(entries.size());
  for (const Triple& entry : entries) {
    const Index place = next[entry.column]++;
    rows[place] = entry.row;
    values[place] = entry.value;
  }
  return by_columns(context, {SparseMatrix::Order::columns, layout.rows, layout.columns,
                              std::move(offsets), std::move(rows), std::move(values)});
}

}  // namespace

bool looks_like_matrix_market(const TextInput& input) {
  return is_word(input.text.substr(0, banner_word.size()), banner_word);
}

Table read_matrix_market(Context& context, TextInput input) {
  const Layout layout = take_layout(input.file, input.text, input.line_break);
  std::vector<Triple> entries = parse_entries(context, input, layout);
  if (layout.is_sparse) {
    return sparse_matrix(context, layout, std::move(entries));
  }
  return dense_matrix(layout, entries);
}

}  // namespace cupola::io
