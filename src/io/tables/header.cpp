#include "io/tables/header.hpp"

#include <fmt/format.h>

#include <set>
#include <span>

#include "io/tables/numbers.hpp"
#include "io/tables/sample.hpp"
#include "io/text.hpp"

namespace cupola::io {
namespace {

using Look = Sample::Look;
using Line = Sample::Line;
using Lines = std::span<const Line>;

bool is_wordy(const Line& line) {
  return line.count(Look::word) > 0 && line.count(Look::number) == 0;
}

/// Dashes under the names, as a rule or for "no unit".
bool is_underline(const Line& line) {
  return std::ranges::all_of(line.cells,
                             [](const Cell& cell) {
                               return cell.text.find_first_not_of("-=") == std::string_view::npos;
                             }) &&
         line.filled() > 0;
}

Index count_looks(Lines lines, Index column, Look look) {
  return std::ranges::count(lines, look, [&](const Line& line) { return line.look(column); });
}

std::set<std::string_view> distinct_values(Lines lines, Index column) {
  std::set<std::string_view> values;
  for (const Line& line : lines) {
    values.insert(column < line.size() ? line.cells[column].text : "");
  }
  return values;
}

/// The lines above the table: any of one cell, and any above a fuller line of names.
Index count_titles(Lines lines, Index width) {
  Index titles = 0;
  for (; titles + 1 < std::ssize(lines) && width > 1; ++titles) {
    const Line& line = lines[titles];
    const Line& next = lines[titles + 1];
    const bool stands_alone = line.used() == 1 && line.look(0) == Look::word;
    // With two columns it could also be a header that names only one of them.
    const bool has_room = width > 2 || (line.size() == 1 && is_wordy(next));
    if (!stands_alone || !has_room || (line.size() > 1 && lines.back().used() == 1)) {
      break;
    }
  }
  constexpr Index most_titles = 50;
  Index fullest = 0;
  for (Index number = 0; number + 1 < std::min(std::ssize(lines), most_titles); ++number) {
    const Line& line = lines[number];
    const bool heads_numbers = is_wordy(line) && lines[number + 1].count(Look::number) > 0;
    if (number > titles && heads_numbers && line.filled() > fullest) {
      return number;
    }
    fullest = std::max(fullest, line.filled());
  }
  return titles;
}

/// The differences between a line's successive numbers.
std::vector<long double> steps_of(const Line& line) {
  std::vector<long double> steps;
  std::optional<Number> previous;
  for (const Cell& cell : line.cells) {
    if (const std::optional<Number> number = parse_number(cell.text, '.')) {
      if (previous) {
        steps.push_back(number->value - previous->value);
      }
      previous = number;
    }
  }
  return steps;
}

/// Whether its numbers go up by one, as years do, and the names that pandas makes up.
bool counts_up(const Line& line) {
  const std::vector<long double> steps = steps_of(line);
  const bool is_from_pandas =
      line.look(0) == Look::empty && line.size() > 1 && line.cells[1].text == "0";
  return (steps.size() >= 2 || is_from_pandas) &&
         std::ranges::all_of(steps, [](long double step) { return step == 1; });
}

/// Whether its numbers only rise or only fall, as wavelengths and times do.
bool is_ordered(const Line& line) {
  const std::vector<long double> steps = steps_of(line);
  return steps.size() >= 2 &&
         std::ranges::all_of(steps, [&](long double step) { return step * steps.front() > 0; });
}

/// Whether the column has a few values that recur, and the first line's is not among them.
bool names_categories(const Line& first, Lines rest, Index column) {
  constexpr std::size_t repeats = 8;
  const std::set<std::string_view> values = distinct_values(rest, column);
  return values.size() * repeats <= rest.size() && !values.contains(first.cells[column].text);
}

bool starts_with_header(const InputFile& file, Lines lines) {
  const Line& first = lines.front();
  const Lines rest = lines.subspan(1);
  if (first.count(Look::number) == 0 && (rest.empty() || first.size() + 1 == rest.front().size())) {
    return true;
  }
  bool has_numbers = false;
  Index above_numbers = 0;
  Index above_categories = 0;
  for (Index column = 0; column < first.size(); ++column) {
    const bool numeric =
        count_looks(rest, column, Look::number) > count_looks(rest, column, Look::word);
    has_numbers = has_numbers || numeric;
    if (first.look(column) == Look::word) {
      above_numbers += numeric ? 1 : 0;
      above_categories += !numeric && names_categories(first, rest, column) ? 1 : 0;
    }
  }
  const Index numbers = first.count(Look::number);
  const bool has_names = above_numbers + above_categories > 0;
  const bool is_series = !rest.empty() && counts_up(first) && !counts_up(rest.front());
  if ((has_names && (numbers == 0 || above_numbers > numbers || is_ordered(first))) ||
      (is_series && first.look(0) == Look::empty)) {
    return true;
  }
  if (has_names || is_series) {
    file.refuse(first.row.next, fmt::format("{} could be names or data; set header to yes or no",
                                            excerpt(first.row.text())));
  }
  if (has_numbers || numbers > 0) {
    return false;
  }
  // Among text alone, names are what does not come again.
  Index recurring = 0;
  for (Index column = 0; column < first.size(); ++column) {
    recurring += distinct_values(rest, column).contains(first.cells[column].text) ? 1 : 0;
  }
  return 2 * recurring <= first.size();
}

/// The names in the last comment before the data, where `numpy.savetxt` puts them.
std::optional<Line> commented_header(std::string_view above, const Dialect& dialect) {
  std::string_view last;
  while (!above.empty()) {
    last = trim(take_line(above, dialect.line_break));
  }
  if (!take_prefix(last, "#")) {
    return std::nullopt;
  }
  Line line({last.begin(), last.end()}, dialect);
  return line.size() == dialect.width && line.count(Look::word) == line.size()
             ? std::optional(std::move(line))
             : std::nullopt;
}

/// R's `write.table` gives the column of row names no cell in the header.
bool omits_row_names(const Line& header, Lines data, const Dialect& dialect) {
  if (header.size() + 1 != dialect.width ||
      count_looks(data, header.size(), Look::empty) == std::ssize(data)) {
    return false;
  }
  const Line& first = data.front();
  const bool looks_like_name = first.cells[0].quoted || first.look(0) == Look::word ||
                               (first.cells[0].text == "1" && dialect.separator != ',');
  return looks_like_name && distinct_values(data, 0).size() == data.size();
}

Schema named_columns(const Line& header, Lines data, const Dialect& dialect) {
  Schema schema;
  if (omits_row_names(header, data, dialect)) {
    schema.names.emplace_back();
  }
  for (const Cell& cell : header.cells) {
    schema.names.push_back(cell.unescaped(Syntax::csv));
  }
  for (Index column = 0; column < std::ssize(schema.names); ++column) {
    std::string& name = schema.names[column];
    const bool is_index = column == 0 && (name.empty() || name == "Unnamed: 0");
    schema.contents.push_back(is_index       ? Content::row_names
                              : name.empty() ? Content::filler
                                             : Content::anything);
    if (name.empty()) {
      name = std::to_string(column);
    }
  }
  return schema;
}

Schema numbered_columns(Lines data) {
  Index used = 0;
  for (const Line& line : data) {
    used = std::max(used, line.used());
  }
  Schema schema;
  schema.contents.assign(data.front().size(), Content::filler);
  std::fill_n(schema.contents.begin(), std::min(used, schema.size()), Content::anything);
  return schema;
}

}  // namespace

Schema take_header(TextInput& input, const Dialect& dialect, Header header) {
  const Sample sample(input.text, dialect);
  Lines lines = sample.lines;
  if (lines.empty()) {
    refuse_empty(input.file);
  }
  lines = lines.subspan(count_titles(lines, sample.width));

  std::optional<Line> comment;
  const Line* names = nullptr;
  if (header != Header::no && !is_wordy(lines.front())) {
    comment = commented_header({input.text.begin(), lines.front().row.next}, dialect);
  }
  if (header == Header::automatic ? starts_with_header(input.file, lines)
                                  : header == Header::yes && !comment) {
    names = &lines.front();
    lines = lines.subspan(lines.size() > 1 && is_underline(lines[1]) ? 2 : 1);
  } else if (comment) {
    names = &*comment;
  }
  if (names != nullptr && std::ranges::any_of(names->cells, &Cell::broken)) {
    input.file.refuse(names->row.next, "a quote in the header is not closed; close or remove it");
  }
  if (lines.empty()) {
    refuse_empty(input.file);
  }
  input.text = {lines.front().row.next, input.text.end()};
  return names != nullptr ? named_columns(*names, lines, dialect) : numbered_columns(lines);
}

}  // namespace cupola::io
