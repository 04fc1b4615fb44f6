#pragma once

// Small operations on text that do not depend on the locale.

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>

namespace cupola::io {

constexpr bool is_blank(char letter) {
  return letter == ' ' || letter == '\t';
}

constexpr bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

constexpr char lower_case(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

/// Whether `text` is the lower-case `word` in any letter case.
constexpr bool is_word(std::string_view text, std::string_view word) {
  return std::ranges::equal(text, word, {}, lower_case);
}

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_blank(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

/// Removes `prefix` if `text` starts with it, and returns whether it did.
constexpr bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}

/// Removes and returns the text up to the next blank, skipping blanks before it.
constexpr std::string_view take_word(std::string_view& text) {
  const auto* first = std::find_if_not(text.begin(), text.end(), is_blank);
  const auto* last = std::find_if(first, text.end(), is_blank);
  text = {last, text.end()};
  return {first, last};
}

/// The first `letter` in [first, last), or else `last`.
inline const char* find_byte(const char* first, const char* last, char letter) {
  const void* found = first < last ? std::memchr(first, letter, last - first) : nullptr;
  return found != nullptr ? static_cast<const char*>(found) : last;
}

/// Spells control characters as \xNN, except those in `kept`.
std::string printable(std::string_view text, std::string_view kept = {});

/// Part of a file as a message shows it: printable, short and in quotes.
std::string excerpt(std::string_view text);

}  // namespace cupola::io
