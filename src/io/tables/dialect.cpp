#include "io/tables/dialect.hpp"

#include <fmt/format.h>

#include "io/tables/numbers.hpp"
#include "io/tables/sample.hpp"
#include "io/text.hpp"

namespace cupola::io {
namespace {

using Look = Sample::Look;

std::optional<char> parse_separator(std::string_view name) {
  if (is_word(name, "auto")) {
    return std::nullopt;
  }
  if (is_word(name, "tab") || name == "\\t") {
    return '\t';
  }
  if (is_word(name, "blanks") || is_word(name, "space")) {
    return Dialect::blanks;
  }
  constexpr std::string_view allowed = "\t ,;|:/\\!$&*=@^_~";
  if (name.size() != 1 || allowed.find(name.front()) == std::string_view::npos) {
    throw InvalidInput(fmt::format("separator must be auto, tab, blanks or one of {}, not {}",
                                   trim(allowed), excerpt(name)));
  }
  return name.front();
}

/// Excel's hint.
std::optional<char> take_separator_line(TextInput& input) {
  std::string_view rest = input.text;
  std::string_view line = take_line(rest, input.line_break);
  take_prefix(line, "\"");
  constexpr std::string_view key = "sep=";
  if (line.size() <= key.size() || !is_word(line.substr(0, key.size()), key)) {
    return std::nullopt;
  }
  input.text = rest;
  return parse_separator(line.substr(key.size(), 1));
}

/// How well a separator explains the first rows.
struct Fit {
  char separator = ',';
  Index width = 1;
  double regular = 0;  ///< The share of rows that have that width.
  double numeric = 0;  ///< The share of those rows' cells that are numbers.
};

Fit try_separator(const TextInput& input, char separator) {
  const Sample sample(input.text, {.line_break = input.line_break, .separator = separator});
  Index regular = 0;
  Index numbers = 0;
  for (const Sample::Line& line : sample.lines) {
    if (line.size() == sample.width) {
      ++regular;
      numbers += line.count(Look::number);
    }
  }
  const auto share = [](Index part, Index whole) {
    return static_cast<double>(part) / static_cast<double>(std::max<Index>(whole, 1));
  };
  return {separator, sample.width, share(regular, std::ssize(sample.lines)),
          share(numbers, regular * sample.width)};
}

Fit find_separator(const TextInput& input) {
  // Commas and blanks also occur within cells, so the others go first and win ties. A title may
  // cost the true separator a row, so numbers count as much as regularity does.
  Fit best;
  for (const char separator : {'\t', ';', '|', ','}) {
    const Fit fit = try_separator(input, separator);
    if (fit.width > 1 && fit.regular + fit.numeric > best.regular + best.numeric) {
      best = fit;
    }
  }
  constexpr double half = 0.5;
  if (best.width > 1 && (best.separator != ',' || best.numeric == 1)) {
    return best;
  }
  const Fit blanks = try_separator(input, Dialect::blanks);
  if (blanks.width == 1 || blanks.regular <= half || blanks.regular < best.regular) {
    return best;
  }
  if (best.width == 1) {  // In a .csv file this may be one column of phrases.
    return blanks.numeric > 0 || input.file.extension() != ".csv" ? blanks : best;
  }
  // Commas cut "1,5 2,5" into numbers and fragments, but blanks into numbers alone.
  const double needed = blanks.regular > best.regular ? best.numeric : std::max(best.numeric, half);
  return blanks.numeric > needed ? blanks : best;
}

struct Votes {
  Index point = 0;
  Index comma = 0;
  std::string_view unclear;  ///< The first number that has a value under both marks, and matters.
  Index unclear_column = 0;
};

Votes count_votes(std::string_view chunk, const Dialect& dialect, const Schema& schema) {
  constexpr Index enough = 64;
  Votes votes;
  const auto has = [&](char letter) { return chunk.find(letter) != std::string_view::npos; };
  if (!has('.') && !has(dialect.separator == ',' ? '"' : ',')) {
    return votes;
  }
  RowScanner scanner(chunk, dialect);
  Index seen = 0;
  for (Row row; seen < enough && scanner.next(row);) {
    for (Index column = 0; column < schema.size() && seen < enough && row.has_cell(); ++column) {
      const std::string_view cell = row.take_cell(dialect).text;
      const Content content = schema.contents[column];
      if (content == Content::text || content == Content::row_names ||
          std::ranges::none_of(cell, [](char letter) { return letter == '.' || letter == ','; })) {
        continue;
      }
      const bool point = parse_number(cell, '.').has_value();
      const bool comma = parse_number(cell, ',').has_value();
      // Points group thousands mainly where spreadsheets separate cells with semicolons.
      const bool matters = dialect.separator == ';' || cell.find(',') != std::string_view::npos;
      if (point && comma && matters && votes.unclear.empty()) {
        votes.unclear = cell;
        votes.unclear_column = column;
      }
      votes.point += point && !comma ? 1 : 0;
      votes.comma += comma && !point ? 1 : 0;
      seen += point != comma || (point && !matters) ? 1 : 0;
    }
  }
  return votes;
}

}  // namespace

Dialect choose_dialect(TextInput& input, const std::string& separator) {
  const std::optional<char> given = parse_separator(separator);
  const std::optional<char> hinted = take_separator_line(input);
  const Fit fit = given    ? try_separator(input, *given)
                  : hinted ? try_separator(input, *hinted)
                           : find_separator(input);
  return {.line_break = input.line_break, .separator = fit.separator, .width = fit.width};
}

char choose_decimal(Context& context, const ChunkedText& text, const Schema& schema) {
  std::vector<Votes> votes(text.chunks.size());
  text.for_each_chunk(context, [&](Index number) {
    votes[number] = count_votes(text.chunks[number].text, text.dialect, schema);
  });
  Index point = 0;
  Index comma = 0;
  for (const Votes& own : votes) {
    point += own.point;
    comma += own.comma;
  }
  for (const Votes& own : votes) {
    if (point + comma == 0 && !own.unclear.empty()) {
      text.file.refuse(own.unclear.begin(),
                       fmt::format("{} in column {} could have a decimal mark or a thousands "
                                   "separator; set decimal to point or comma",
                                   excerpt(own.unclear), excerpt(schema.name(own.unclear_column))));
    }
  }
  return comma > point ? ',' : '.';
}

}  // namespace cupola::io
