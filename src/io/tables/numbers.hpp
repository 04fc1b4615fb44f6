#pragma once

// What a cell's text means: a number, a missing value or neither.

#include <fast_float/fast_float.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace cupola::io {

/// From here on, doubles skip whole numbers.
inline constexpr double exact_limit = 0x1p53;

/// Whether it is a whole number below that limit.
inline bool is_whole(double value) {
  return std::abs(value) < exact_limit &&
         static_cast<double>(static_cast<std::int64_t>(value)) == value;
}

struct Number {
  long double value = 0;  ///< Exact for every 64-bit integer.
  bool is_whole = false;  ///< Whether it is written without a fraction or an exponent.
};

/// Reads a number as a program or a spreadsheet writes it: with thousands separators, a currency
/// sign, a percent sign (which divides it by 100), or brackets for a minus.
std::optional<Number> parse_number(std::string_view text, char decimal);

/// Whether it is a number with either decimal mark.
bool is_number(std::string_view text);

/// Empty, NA, null and the like.
bool is_missing(std::string_view text);

/// The value of a word that may stand among numbers: NaN for `is_missing`, and for "-", "None" and
/// the like, which among text are categories; 1 for TRUE and 0 for FALSE.
std::optional<double> parse_word(std::string_view text);

/// Reads as much of [first, last) as is a plain real number. Returns where that stops, which is
/// `first` if there is none.
inline const char* parse_real(const char* first, const char* last, char decimal, double& value) {
  const fast_float::parse_options options(fast_float::chars_format::general, decimal);
  return fast_float::from_chars_advanced(first, last, value, options).ptr;
}

/// Reads a number as programs write it, for the formats that only they write.
inline std::optional<double> parse_plain(std::string_view text) {
  const char* first = text.begin() + (text.starts_with('+') ? 1 : 0);
  double value = 0;
  const bool is_valid =
      first != text.end() && parse_real(first, text.end(), '.', value) == text.end();
  return is_valid ? std::optional(value) : std::nullopt;
}

/// The bytes that `parse_short_integer` looks at.
inline constexpr int short_integer_reach = 9;

/// The same for up to seven digits with an optional minus. It has no branch that depends on their
/// count, which the processor would often mispredict.
[[gnu::always_inline]] inline const char* parse_short_integer(const char* first,
                                                              std::int32_t& value) {
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  const bool negative = *first == '-';
  std::uint64_t digits = 0;
  std::memcpy(&digits, first + negative, sizeof(digits));
  digits ^= '0' * each_byte;
  const std::uint64_t above_nine = (digits | (digits + 118 * each_byte)) & (128 * each_byte);
  const int count = std::countr_zero(above_nine) / 8;
  if (count == 0 || count == 8) {
    return first;
  }
  // Neighbours join into groups of two, four and then eight digits.
  digits <<= 64 - 8 * count;
  digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
  digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
  const auto magnitude = static_cast<std::int32_t>(digits * 10000 + (digits >> 32));
  value = (magnitude ^ -static_cast<std::int32_t>(negative)) + negative;
  return first + negative + count;
}

}  // namespace cupola::io
