#include "io/tables/sample.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "io/tables/numbers.hpp"

namespace cupola::io {
namespace {

Sample::Look look_of(std::string_view text) {
  using enum Sample::Look;
  if (text.empty()) {
    return empty;
  }
  double real = 0;
  if ((parse_real(text.begin(), text.end(), '.', real) == text.end() && !std::isnan(real)) ||
      is_number(text)) {
    return number;
  }
  const std::optional<double> value = parse_word(text);
  return !value ? word : std::isnan(*value) ? missing : number;
}

}  // namespace

Sample::Line::Line(Row whole, const Dialect& dialect) : row(whole), cells(whole.cells(dialect)) {
  looks.reserve(cells.size());
  for (const Cell& cell : cells) {
    looks.push_back(look_of(cell.text));
  }
}

Index Sample::Line::count(Look look) const {
  return std::ranges::count(looks, look);
}

Index Sample::Line::used() const {
  Index used = size();
  while (used > 0 && looks[used - 1] == Look::empty) {
    --used;
  }
  return used;
}

Sample::Sample(std::string_view text, const Dialect& dialect) {
  constexpr Index most_lines = 200;
  constexpr Index enough_bytes = Index{256} << 10;
  constexpr Index least_long_lines = 3;
  constexpr Index long_line_bytes = 1024;
  RowScanner scanner(text, dialect);
  std::map<Index, Index> lines_of_width;
  Index long_lines = 0;
  for (Row row; std::ssize(lines) < most_lines && scanner.next(row);) {
    const Index own = lines.emplace_back(row, dialect).size();
    if (++lines_of_width[own] >= lines_of_width[width]) {
      width = own;
    }
    long_lines += std::ssize(row.text()) > long_line_bytes ? 1 : 0;
    if (row.end - text.begin() > enough_bytes && long_lines >= least_long_lines) {
      break;
    }
  }
}

}  // namespace cupola::io
