#include <fast_float/fast_float.h>

#include "cupola/io/records.hpp"
#include "io/text.hpp"

namespace cupola::io {
namespace {

bool is_unsigned_number(std::string_view text) {
  double value = 0;
  return !text.empty() && (is_digit(text.front()) || text.front() == '.') &&
         fast_float::from_chars(text.begin(), text.end(), value).ptr == text.end();
}

bool runs_as_formula(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  if (take_prefix(text, "+") || take_prefix(text, "-")) {
    return !text.empty() && !is_unsigned_number(text);
  }
  return text.starts_with('=') || text.starts_with('@');
}

}  // namespace

std::string tsv_cell(std::string_view text) {
  std::string cell = runs_as_formula(text) ? "'" : "";
  cell += printable(text, "\t\r\n");
  if (cell.find_first_of("\t\r\n\"") == std::string::npos) {
    return cell;
  }
  std::string quoted = "\"";
  for (const char letter : cell) {
    quoted.append(letter == '"' ? 2 : 1, letter);
  }
  return quoted + '"';
}

}  // namespace cupola::io
