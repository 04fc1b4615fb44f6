#include "io/tables/rows.hpp"

#include "io/text.hpp"

namespace cupola::io {
namespace {

bool is_quote(char letter, Syntax syntax) {
  return letter == '"' || (letter == '\'' && syntax == Syntax::arff);
}

bool is_separator(char letter, const Dialect& dialect) {
  return letter == dialect.separator || (letter == '\t' && dialect.separator == Dialect::blanks);
}

bool is_padding(char letter, const Dialect& dialect) {
  return letter == ' ' || (letter == '\t' && dialect.separator != '\t');
}

const char* find_separator(const char* first, const char* last, const Dialect& dialect) {
  return std::find_if(first, last, [&](char letter) { return is_separator(letter, dialect); });
}

/// Whether only padding lies between `position` and the start of its cell.
bool starts_cell(const char* row_start, const char* position, const Dialect& dialect) {
  for (; position > row_start && !is_separator(position[-1], dialect); --position) {
    if (!is_padding(position[-1], dialect)) {
      return false;
    }
  }
  return true;
}

const char* find_arff_comment(const char* first, const char* last) {
  const char* position = find_byte(first, last, '%') == last ? last : first;
  for (; position < last && *position != '%'; ++position) {
    if (is_quote(*position, Syntax::arff)) {
      position = std::min(closing_quote(position, last, Syntax::arff), last - 1);
    }
  }
  return position;
}

}  // namespace

const char* closing_quote(const char* open, const char* end, Syntax syntax) {
  const char* position = open + 1;
  if (syntax == Syntax::arff) {
    while (position < end && *position != *open) {
      position += *position == '\\' && position + 1 < end ? 2 : 1;
    }
    return position;
  }
  position = find_byte(position, end, '"');
  while (end - position > 1 && position[1] == '"') {
    position = find_byte(position + 2, end, '"');
  }
  return position;
}

std::string Cell::unescaped(Syntax syntax) const {
  const char escape = syntax == Syntax::arff ? '\\' : '"';
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool escaped = quoted && text[i] == escape && i + 1 < text.size();
    const char letter = text[escaped ? ++i : i];
    const std::size_t control = escaped ? std::string_view("nrt").find(letter) : std::string::npos;
    plain += control == std::string::npos ? letter : "\n\r\t"[control];
  }
  return plain;
}

Cell Row::take_cell(const Dialect& dialect) {
  const char* first =
      std::find_if_not(next, end, [&](char letter) { return is_padding(letter, dialect); });
  if (first == end || !is_quote(*first, dialect.syntax)) {
    const char* stop = find_separator(first, end, dialect);
    move_past(stop);
    return {trim({first, stop})};
  }
  const char* close = closing_quote(first, end, dialect.syntax);
  const char* stop = find_separator(close, end, dialect);
  move_past(stop);
  if (close != end && trim({close + 1, stop}).empty()) {
    return {.text = trim({first + 1, close}), .quoted = true};
  }
  // Text such as `"Tiny" Tim` only happens to start with a quote.
  return {.text = trim({first, stop}),
          .broken = close == end || find_byte(first, close, dialect.line_break) != close};
}

std::vector<Cell> Row::cells(const Dialect& dialect) const {
  std::vector<Cell> found;
  for (Row rest = *this; rest.has_cell();) {
    found.push_back(rest.take_cell(dialect));
  }
  return found;
}

bool RowScanner::next(Row& row, const char* limit) {
  while (position_ < limit) {
    const char* first = position_;
    const char* line_end = find_byte(first, end_, dialect_.line_break);
    const char* last = line_end;
    if (dialect_.syntax == Syntax::arff) {
      last = find_arff_comment(first, line_end);
    } else if (dialect_.syntax == Syntax::libsvm) {
      last = find_byte(first, line_end, '#');
    } else if ((*first == '#' || is_blank(*first)) && is_comment({first, line_end})) {
      last = first;
    } else if (quote_ < line_end) {
      last = line_end = end_of_quoted_row(line_end);
    }
    position_ = line_end == end_ ? end_ : line_end + 1;
    while (last > first && (last[-1] == '\r' || is_padding(last[-1], dialect_))) {
      --last;
    }
    if (!is_empty({first, last})) {
      row = {first, last};
      return true;
    }
  }
  return false;
}

bool RowScanner::is_comment(std::string_view line) const {
  line = trim(line);
  if (!line.starts_with('#')) {
    return false;
  }
  if (line.size() >= 4 && is_word(line.substr(0, 4), "#n/a")) {
    return false;
  }
  if (line.size() == 1 || line[1] == ' ' || line[1] == '#' ||
      dialect_.separator == Dialect::blanks) {
    return true;
  }
  const std::vector<Cell> cells = Row{line.begin(), line.end()}.cells(dialect_);
  return std::ssize(cells) != dialect_.width ||
         (cells.size() > 1 && is_empty({cells.front().text.end(), line.end()}));
}

bool RowScanner::is_empty(std::string_view line) const {
  const auto is_filler = [&](char letter) {
    return letter == dialect_.separator || is_blank(letter) || letter == '"' || letter == '\r';
  };
  // pandas writes a lone missing value as "".
  return std::ranges::all_of(line, is_filler) && line != "\"\"";
}

const char* RowScanner::end_of_quoted_row(const char* line_end) {
  // One search then serves many short rows that have no quotes.
  constexpr Index lookahead = 16384;
  const auto next_quote = [&](const char* from) {
    return find_byte(from, line_end + std::min(lookahead, end_ - line_end), '"');
  };
  for (quote_ = next_quote(position_); quote_ < line_end; quote_ = next_quote(quote_ + 1)) {
    if (starts_cell(position_, quote_, dialect_)) {
      quote_ = closing_quote(quote_, end_, Syntax::csv);
      if (quote_ == end_) {
        return end_;
      }
      if (quote_ > line_end) {
        line_end = find_byte(quote_, end_, dialect_.line_break);
      }
    }
  }
  return line_end;
}

char find_line_break(std::string_view text) {
  constexpr std::size_t sample_bytes = 65536;
  const char* first = std::find_if(text.begin(), text.end(),
                                   [](char letter) { return letter == '\r' || letter == '\n'; });
  const std::string_view sample = std::string_view(first, text.end()).substr(0, sample_bytes);
  // A quoted cell may hold the other kind of line break.
  return std::ranges::count(sample, '\r') > 2 * std::ranges::count(sample, '\n') ? '\r' : '\n';
}

std::string_view take_line(std::string_view& text, char line_break) {
  std::string_view line = text.substr(0, text.find(line_break));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  while (line.ends_with('\r')) {
    line.remove_suffix(1);
  }
  return line;
}

}  // namespace cupola::io
