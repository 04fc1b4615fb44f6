#include <fmt/format.h>

#include <charconv>

#include "io/tables/columns.hpp"
#include "io/tables/dictionary.hpp"
#include "io/tables/formats.hpp"
#include "io/tables/numbers.hpp"
#include "io/tables/sparse_rows.hpp"
#include "io/text.hpp"

namespace cupola::io {
namespace {

Dialect dialect_of(const TextInput& input) {
  return {Syntax::arff, input.line_break, ','};
}

std::string take_name(std::string_view& rest) {
  rest = trim(rest);
  if (rest.starts_with('\'') || rest.starts_with('"')) {
    const char* close = closing_quote(rest.begin(), rest.end(), Syntax::arff);
    const Cell name{.text = {rest.begin() + 1, close}, .quoted = true};
    rest = {close == rest.end() ? close : close + 1, rest.end()};
    return name.unescaped(Syntax::arff);
  }
  std::string name(rest.substr(0, rest.find_first_of(" \t{")));
  rest.remove_prefix(name.size());
  return name;
}

void add_attribute(const TextInput& input, std::string_view rest, Schema& schema) {
  schema.names.push_back(take_name(rest));
  std::vector<std::string>& categories = schema.categories.emplace_back();
  rest = trim(rest);
  if (rest.starts_with('{') && rest.ends_with('}')) {
    Dictionary values;
    for (const Cell& cell : Row{rest.begin() + 1, rest.end() - 1}.cells(dialect_of(input))) {
      values.add(cell.unescaped(Syntax::arff));
    }
    categories = std::move(values).take_texts();
    schema.contents.push_back(Content::text);
    return;
  }
  const std::string_view type = take_word(rest);
  if (is_word(type, "numeric") || is_word(type, "real") || is_word(type, "integer")) {
    schema.contents.push_back(Content::numbers);
  } else if (is_word(type, "string") || is_word(type, "date")) {
    schema.contents.push_back(Content::text);
  } else {
    input.file.refuse(type.begin(),
                      fmt::format("attribute {} has the type {}; use numeric, string, date or a "
                                  "list such as {{a,b}} on one line",
                                  excerpt(schema.names.back()), excerpt(type)));
  }
}

/// Removes everything up to the data.
Schema take_declarations(TextInput& input) {
  Schema schema;
  RowScanner scanner(input.text, dialect_of(input));
  for (Row row; scanner.next(row);) {
    std::string_view rest = row.text();
    const std::string_view keyword = take_word(rest);
    if (is_word(keyword, "@data") && schema.size() > 0) {
      input.text = {scanner.position(), input.text.end()};
      return schema;
    }
    if (is_word(keyword, "@attribute")) {
      add_attribute(input, rest, schema);
    } else if (!is_word(keyword, "@relation")) {
      input.file.refuse(row.next, fmt::format("{} is out of place; ARFF has @relation, then "
                                              "@attribute lines, then @data",
                                              excerpt(keyword)));
    }
  }
  input.file.refuse("it has no @data line; check that it is a whole ARFF file");
}

bool is_sparse(Row row) {
  return trim(row.text()).starts_with('{');
}

/// Reads rows such as {1 x, 3 0.5}. A nominal attribute that is left out has its first value.
class SparseReader {
 public:
  SparseReader(const ChunkedText& text, const Schema& schema) : text_(text), schema_(schema) {
    for (Index column = 0; column < schema.size(); ++column) {
      dictionaries_.emplace_back(is_free_text(column) ? std::vector<std::string>{""}
                                                      : schema.categories[column]);
    }
  }

  Table read(Context& context) {
    std::vector<SparseRows> chunks = parse_sparse_rows(
        context, text_, [&](Row row, Index, SparseRows& entries) { parse_row(row, entries); });
    for (SparseRows& chunk : chunks) {
      context.poll();
      label_free_text(chunk);
    }
    return split(gather_columns(context, std::move(chunks), schema_.size()));
  }

 private:
  bool is_free_text(Index column) const {
    return schema_.contents[column] == Content::text && !schema_.is_declared(column);
  }

  void parse_row(Row row, SparseRows& entries) const {
    const std::string_view whole = trim(row.text());
    if (!whole.starts_with('{') || !whole.ends_with('}')) {
      text_.file.refuse(row.next, fmt::format("{} is not a sparse row; write every row as {{index "
                                              "value, ...}}, without a weight",
                                              excerpt(whole)));
    }
    row = {whole.begin() + 1, whole.end() - 1};
    while (row.has_cell() && !trim(row.text()).empty()) {
      std::string_view rest = row.text();
      const Index column = parse_index(take_word(rest));
      row.next = rest.begin();
      entries.add(column, take_value(row, column));
    }
  }

  Index parse_index(std::string_view word) const {
    Index column = -1;
    if (std::from_chars(word.begin(), word.end(), column).ptr != word.end() || column < 0 ||
        column >= schema_.size()) {
      text_.file.refuse(word.begin(),
                        fmt::format("{} is not an attribute's index; use 0 to {}, then the value",
                                    excerpt(word), schema_.size() - 1));
    }
    return column;
  }

  /// Free text is labelled later, in order; until then its value is its position in the file.
  double take_value(Row& row, Index column) const {
    const char* first = row.next;
    const Cell cell = row.take_cell(text_.dialect);
    const bool is_numeric = schema_.contents[column] == Content::numbers;
    if (cell.text == "?" && !cell.quoted) {
      return is_numeric ? NAN : -1;
    }
    if (is_numeric) {
      if (const std::optional<double> value = parse_plain(cell.text)) {
        return *value;
      }
    } else if (schema_.is_declared(column)) {
      if (const int label = dictionaries_[column].find(cell.unescaped(Syntax::arff)); label >= 0) {
        return label;
      }
    } else if (!cell.broken) {
      return static_cast<double>(first - text_.file.bytes().begin());
    }
    refuse_value(text_.file, first, schema_, column, cell.text);
  }

  void label_free_text(SparseRows& chunk) {
    for (std::size_t entry = 0; entry < chunk.values.size(); ++entry) {
      double& value = chunk.values[entry];
      if (is_free_text(chunk.columns[entry]) && value >= 0) {
        const std::string_view rest = text_.file.bytes().substr(static_cast<std::size_t>(value));
        Row row;
        RowScanner(rest, text_.dialect).next(row);
        row = {rest.begin(), row.end - 1};  // Without the closing brace.
        value = dictionaries_[chunk.columns[entry]].add(
            row.take_cell(text_.dialect).unescaped(Syntax::arff));
      }
    }
  }

  /// One part for each run of numeric attributes, or of attributes with the same categories.
  Table split(const SparseMatrix& matrix) const {
    Table table;
    for (Index first = 0, last = 0; first < schema_.size(); first = last) {
      const std::vector<std::string>& categories = dictionaries_[first].texts();
      while (last < schema_.size() && dictionaries_[last].texts() == categories) {
        ++last;
      }
      table.append({.cells = slice_columns(matrix, first, last - first),
                    .names = {schema_.names.begin() + first, schema_.names.begin() + last},
                    .categorical = !categories.empty(),
                    .categories = categories});
    }
    return table;
  }

  const ChunkedText& text_;
  const Schema& schema_;
  std::vector<Dictionary> dictionaries_;
};

}  // namespace

bool looks_like_arff(const TextInput& input) {
  Row row;
  if (!RowScanner(input.text, dialect_of(input)).next(row)) {
    return false;
  }
  std::string_view line = row.text();
  const std::string_view keyword = take_word(line);
  return is_word(keyword, "@relation") || is_word(keyword, "@attribute");
}

Table read_arff(Context& context, TextInput input) {
  const Schema schema = take_declarations(input);
  ChunkedText text = cut_into_chunks(context, input.file, input.text, dialect_of(input));
  const Row first = text.row(0);
  if (is_sparse(first)) {
    return SparseReader(text, schema).read(context);
  }
  // Weka takes blanks for commas.
  if (schema.size() > 1 && first.text().find(',') == std::string_view::npos) {
    text.dialect.separator = Dialect::blanks;
  }
  return read_columns(context, text, schema);
}

}  // namespace cupola::io
