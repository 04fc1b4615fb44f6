#include "io/tables/numbers.hpp"

#include <charconv>
#include <cmath>
#include <span>
#include <string>

#include "io/text.hpp"

namespace cupola::io {
namespace {

using Words = std::span<const std::string_view>;

constexpr std::string_view missing_words[] = {"",     "na",  "n/a",  "nan",  "-nan", "null",  "?",
                                              "#n/a", "#na", "<na>", "n.a.", "\\n",  "#null!"};
constexpr std::string_view placeholders[] = {"-", "--", "–", "—", ".", "none", "nil", "missing"};
constexpr std::string_view minus_signs[] = {"-", "\u2212"};
constexpr std::string_view currencies[] = {"$", "€", "£", "¥", "₹"};
constexpr std::string_view spaces[] = {" ", "\u00a0", "\u202f", "\u2009"};
constexpr std::string_view apostrophes[] = {"'", "\u2019"};
constexpr std::string_view percent_signs[] = {"%"};

bool is_among(std::string_view text, Words words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return is_word(text, word); });
}

bool take_first(std::string_view& text, Words words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return take_prefix(text, word); });
}

bool take_last(std::string_view& text, Words words) {
  const auto found =
      std::ranges::find_if(words, [&](std::string_view word) { return text.ends_with(word); });
  text.remove_suffix(found != words.end() ? found->size() : 0);
  return found != words.end();
}

struct Signs {
  bool negative = false;
  bool percent = false;
};

/// Removes what surrounds the digits.
Signs take_signs(std::string_view& text) {
  Signs signs;
  take_first(text, spaces);
  take_last(text, spaces);
  if (text.starts_with('(') && text.ends_with(')')) {
    text = text.substr(1, text.size() - 2);
    signs.negative = true;
  }
  const auto take_minus = [&] { signs.negative = signs.negative || take_first(text, minus_signs); };
  take_prefix(text, "+");
  take_minus();
  if (take_first(text, currencies)) {
    take_first(text, spaces);
    take_minus();
  }
  signs.percent = take_last(text, percent_signs);
  if (signs.percent || take_last(text, currencies)) {
    take_last(text, spaces);
  }
  return signs;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

/// Removes the whole part and returns its digits; nothing if they are grouped wrongly. Groups of
/// two before the last are Indian usage.
std::optional<std::string> take_whole_part(std::string_view& text, char decimal) {
  std::string digits(take_digits(text));
  const bool may_group = !digits.empty() && digits.size() <= 3 && digits.front() != '0';
  std::size_t last_group = 3;
  while (take_prefix(text, decimal == '.' ? "," : ".") || take_first(text, spaces) ||
         take_first(text, apostrophes)) {
    const std::string_view group = take_digits(text);
    last_group = group.size();
    if (!may_group || last_group < 2 || last_group > 3) {
      return std::nullopt;
    }
    digits += group;
  }
  return last_group == 3 ? std::optional(digits) : std::nullopt;
}

}  // namespace

std::optional<Number> parse_number(std::string_view text, char decimal) {
  const Signs signs = take_signs(text);
  const long double sign = signs.negative ? -1 : 1;
  if (is_word(text, "inf") || is_word(text, "infinity")) {
    return Number{sign * HUGE_VALL};
  }
  if (text.empty() || !(is_digit(text.front()) || text.front() == decimal)) {
    return std::nullopt;
  }
  std::optional<std::string> plain = take_whole_part(text, decimal);
  if (!plain) {
    return std::nullopt;
  }
  const bool is_whole = text.empty() && !signs.percent;
  std::uint64_t whole = 0;
  if (is_whole &&
      std::from_chars(plain->data(), plain->data() + plain->size(), whole).ec == std::errc()) {
    return Number{sign * whole, true};
  }
  plain->append(text);
  if (text.starts_with(decimal)) {
    std::ranges::replace(*plain, 'D', 'e');  // Fortran's exponent.
  }
  if (signs.percent) {
    plain->append("e-2");  // Dividing would round twice.
  }
  double real = 0;
  const char* last = plain->data() + plain->size();
  if (parse_real(plain->data(), last, decimal, real) != last) {
    return std::nullopt;
  }
  return Number{sign * real, is_whole};
}

bool is_number(std::string_view text) {
  return parse_number(text, '.') || parse_number(text, ',');
}

bool is_missing(std::string_view text) {
  return is_among(text, missing_words);
}

std::optional<double> parse_word(std::string_view text) {
  if (is_missing(text) || is_among(text, placeholders)) {
    return NAN;
  }
  if (is_word(text, "true") || is_word(text, "false")) {
    return is_word(text, "true") ? 1 : 0;
  }
  return std::nullopt;
}

}  // namespace cupola::io
