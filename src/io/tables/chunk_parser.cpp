// A batch of rows is read one column at a time, with a cursor for each row. The column's type is
// then chosen once a batch, its cells are written side by side, and the processor overlaps the
// rows, whose positions do not depend on each other.

#include "io/tables/chunk_parser.hpp"

#include <fmt/format.h>

#include <array>
#include <limits>

#include "io/text.hpp"

namespace cupola::io {
namespace {

/// A cache line of one-byte cells. The lines that the cursors point to still fit the first cache.
constexpr Index batch_rows = 64;

template <class T>
T convert_if_in_range(long double value) {
  if constexpr (std::is_integral_v<T>) {
    if (!(value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max())) {
      return 0;
    }
  }
  return static_cast<T>(value);
}

class ChunkParser {
 public:
  ChunkParser(const ChunkedText& text, const Schema& schema)
      : file_(text.file), dialect_(text.dialect), schema_(schema) {}

  void parse_batch(std::span<Row> rows, Index first_row, std::span<Column> columns) {
    for (column_ = 0; column_ < std::ssize(columns); ++column_) {
      Column& column = columns[column_];
      const Traits known = column.traits.load(std::memory_order_relaxed);
      const Traits found = parse_column(rows, first_row, column, known);
      if ((found & ~known) != 0) {
        column.traits.fetch_or(found, std::memory_order_relaxed);
      }
    }
    for (Row& row : rows) {
      require_end(row);
    }
  }

  Dictionary take_dictionary() && { return std::move(dictionary_); }

 private:
  Traits parse_column(std::span<Row> rows, Index first_row, const Column& column, Traits known) {
    Traits found = 0;
    if (schema_.contents[column_] == Content::row_names) {
      for (Row& row : rows) {
        take_cell(row);
      }
    } else if (column.storage.kind == Storage::Kind::nothing) {
      found = parse_numbers(rows, discarded_.data());
    } else if (column.storage.kind == Storage::Kind::labels) {
      found = parse_labels(rows, reinterpret_cast<std::int32_t*>(column.cells) + first_row, known);
    } else {
      visit_dtype<std::uint8_t, double, std::int8_t, std::uint16_t, std::int16_t, std::int32_t,
                  float, std::int64_t, std::uint64_t>(column.storage.type, [&]<class T>(T) {
        found = parse_numbers(rows, reinterpret_cast<T*>(column.cells) + first_row);
      });
    }
    return found;
  }

  template <class T>
  Traits parse_numbers(std::span<Row> rows, T* cells) {
    // Copies, because a store of one byte could change any member as far as the compiler knows.
    const char separator = dialect_.separator;
    const char decimal = dialect_.decimal == separator ? '\0' : dialect_.decimal;
    const char* const file_end = file_.bytes().end();
    Traits traits = 0;
    std::int32_t lowest = 0;
    std::int32_t highest = 0;
    for (Row& row : rows) {
      const char* first = row.next;
      const char* const end = row.end;
      const auto take_until = [&](const char* stop) {
        const bool ends_cell = stop != first && (stop == end || *stop == separator);
        if (ends_cell) {
          row.move_past(stop);
        }
        return ends_cell;
      };
      if (first != nullptr && file_end - end >= short_integer_reach) {
        while (first < end && *first == ' ') {
          ++first;
        }
        std::int32_t whole = 0;
        if (take_until(parse_short_integer(first, whole))) {
          traits |= trait::present;
          lowest = std::min(lowest, whole);
          highest = std::max(highest, whole);
          *cells++ = static_cast<T>(whole);
          continue;
        }
        double real = 0;
        const char* stop = parse_real(first, end, decimal, real);
        if (std::abs(real) < exact_limit && take_until(stop)) {
          using Wide = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;
          traits |= traits_of(real);
          *cells++ = static_cast<T>(static_cast<Wide>(real));
          continue;
        }
      }
      *cells++ = convert_if_in_range<T>(value_of(take_cell(row), traits));
    }
    return traits | range_traits(lowest) | range_traits(highest);
  }

  Traits parse_labels(std::span<Row> rows, std::int32_t* labels, Traits traits) {
    for (Row& row : rows) {
      const Cell cell = take_cell(row);
      if ((traits & trait::text) == 0) {
        value_of(cell, traits);  // Long identifiers may yet turn out to be measurements.
      }
      *labels++ = label_of(cell);
    }
    return traits;
  }

  std::int32_t label_of(const Cell& cell) {
    const bool is_arff = dialect_.syntax == Syntax::arff;
    if (is_arff && cell.text == "?" && !cell.quoted) {
      return -1;
    }
    if (cell.quoted && cell.text.find(is_arff ? '\\' : '"') != std::string_view::npos) {
      return dictionary_.add(cell.unescaped(dialect_.syntax));
    }
    if (const std::int32_t label = dictionary_.find(cell.text); label >= 0) {
      return label;
    }
    return !is_arff && is_missing(cell.text) ? -1 : dictionary_.add(cell.text);
  }

  /// The value of a cell of any form, whose traits are added to `traits`.
  long double value_of(const Cell& cell, Traits& traits) const {
    std::optional<Number> number = parse_number(cell.text, dialect_.decimal);
    if (const auto word = number ? std::nullopt : parse_word(cell.text)) {
      if (std::isnan(*word)) {
        traits |= trait::not_integer;
        return *word;
      }
      number = Number{*word};
    }
    if (number) {
      traits |= traits_of(*number);
      return number->value;
    }
    if (schema_.contents[column_] == Content::numbers) {
      refuse_value(file_, cell.text.begin(), schema_, column_, cell.text);
    }
    traits |= trait::text | trait::present;
    return 0;
  }

  Cell take_cell(Row& row) const {
    if (!row.has_cell()) {
      if (schema_.contents[column_] == Content::filler) {
        return {};
      }
      file_.refuse(row.end, fmt::format("the row ends after {} of {} cells, before column {}; give "
                                        "every row a cell for each column, or remove the line",
                                        column_, schema_.size(), excerpt(schema_.name(column_))));
    }
    const Cell cell = row.take_cell(dialect_);
    if (cell.broken) {
      file_.refuse(cell.text.begin(),
                   fmt::format("the quote that opens {} is not closed; close or remove it",
                               excerpt(cell.text)));
    }
    return cell;
  }

  void require_end(Row& row) const {
    while (row.has_cell()) {
      const std::string_view extra = row.take_cell(dialect_).text;
      if (!extra.empty()) {
        file_.refuse(
            extra.begin(),
            fmt::format("the row has more than {} cells, from {} on; quote cells that "
                        "hold the separator {}, or set separator or skip_rows",
                        schema_.size(), excerpt(extra),
                        dialect_.separator == '\t' ? "tab" : excerpt({&dialect_.separator, 1})));
      }
    }
  }

  const InputFile& file_;
  const Dialect dialect_;
  const Schema& schema_;
  Index column_ = 0;
  Dictionary dictionary_;
  std::array<double, batch_rows> discarded_ = {};
};

}  // namespace

Dictionary parse_chunk(const ChunkedText& text, const Chunk& chunk, const Schema& schema,
                       std::span<Column> columns) {
  ChunkParser parser(text, schema);
  RowScanner scanner(chunk.text, text.dialect);
  std::array<Row, batch_rows> batch;
  for (Index done = 0; done < chunk.rows; done += batch_rows) {
    const std::span rows(batch.data(), std::min(batch_rows, chunk.rows - done));
    for (Row& row : rows) {
      scanner.next(row);
    }
    parser.parse_batch(rows, chunk.first_row + done, columns);
  }
  return std::move(parser).take_dictionary();
}

}  // namespace cupola::io
