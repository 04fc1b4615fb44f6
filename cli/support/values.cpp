#include "support/values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <charconv>
#include <cmath>

#include "cupola/io/npy.hpp"
#include "cupola/io/records.hpp"
#include "support/command.hpp"

namespace cupola::cli {
namespace {

using Words = std::vector<std::string>;

bool is_size(const Entry& option) {
  return option.name == "memory_limit" || option.name.ends_with("_bytes");
}

[[noreturn]] void refuse(const std::string& flag, std::string_view wanted, std::string_view word) {
  throw UsageError(fmt::format("{} must be {}, not '{}'", flag, wanted, word));
}

template <class Number>
Number parse_number(const std::string& flag, std::string_view word) {
  Number number{};
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  if (error != std::errc() || end != word.end()) {
    refuse(flag, std::is_integral_v<Number> ? "a whole number" : "a number", word);
  }
  return number;
}

Index parse_size(const std::string& flag, std::string_view word) {
  double number = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  const std::string unit(end, word.end());
  double bytes = -1;
  for (const std::string prefix : {"", "K", "M", "G", "T"}) {
    for (const char* suffix : {"", "B", "iB"}) {
      if (strcasecmp(unit.c_str(), (prefix + suffix).c_str()) == 0) {
        bytes = number;
      }
    }
    number *= 1024;
  }
  if (error != std::errc() || !(bytes >= 0 && bytes < 0x1p63)) {
    refuse(flag, "a size such as 500M or 2G", word);
  }
  return static_cast<Index>(std::ceil(bytes));
}

/// Ten digits hide the last bits, in which processors differ. --json and --output give them all.
template <class Number>
std::string format_number(Number number) {
  if constexpr (std::is_integral_v<Number>) {
    return fmt::format("{}", number);
  } else if constexpr (std::is_same_v<Number, double>) {
    return fmt::format("{:.10g}", number);
  } else {
    return fmt::format("{:.7g}", static_cast<float>(number));
  }
}

}  // namespace

Value parse_value(const Entry& option, const std::string& flag, const Words& words) {
  const std::string& word = words.at(0);
  if (std::holds_alternative<Words>(option.value)) {
    return words;
  }
  if (std::holds_alternative<Index>(option.value)) {
    return is_size(option) ? parse_size(flag, word) : parse_number<Index>(flag, word);
  }
  if (std::holds_alternative<double>(option.value)) {
    return parse_number<double>(flag, word);
  }
  if (std::holds_alternative<AnyArray>(option.value) ||
      (option.or_array && word.ends_with(".npy"))) {
    Context context({.device = "cpu"});
    return AnyArray::copy_of(io::read_npy(context, word));
  }
  if (!option.choices.empty()) {
    as_usage([&] { return detail::chosen({flag, "", word, option.choices, option.or_array}); });
  }
  return word;
}

std::string placeholder(const Entry& option) {
  if (!option.choices.empty()) {
    return fmt::format("{{{}{}}}", fmt::join(option.choices, ","),
                       option.or_array ? ",FILE.npy" : "");
  }
  // In the order of `Value`'s alternatives.
  constexpr std::array<const char*, std::variant_size_v<Value>> names{"",     "INT",  "NUMBER",
                                                                      "TEXT", "TEXT", "FILE.npy"};
  if (option.name.ends_with("_file")) {
    return "FILE";
  }
  return is_size(option) ? "SIZE" : names.at(option.value.index());
}

std::string to_text(const Value& value) {
  return std::visit(
      []<class T>(const T& held) -> std::string {
        if constexpr (std::is_arithmetic_v<T>) {
          return format_number(held);
        } else if constexpr (std::is_same_v<T, Words>) {
          return fmt::format("{}", fmt::join(held, " "));
        } else if constexpr (std::is_same_v<T, std::string>) {
          return held;
        } else {
          return "";
        }
      },
      value);
}

Words to_cells(const Value& value) {
  Words cells;
  if (const auto* array = std::get_if<AnyArray>(&value)) {
    const Tensor numbers = array->read();
    visit_real(numbers.type, [&]<class Number>(Number) {
      for (Index position = 0; position < numbers.size(); ++position) {
        cells.push_back(format_number(static_cast<const Number*>(numbers.data)[position]));
      }
    });
  } else if (const auto* words = std::get_if<Words>(&value)) {
    std::ranges::transform(*words, std::back_inserter(cells), io::tsv_cell);
  } else {
    const bool is_text = std::holds_alternative<std::string>(value);
    cells.push_back(is_text ? io::tsv_cell(to_text(value)) : to_text(value));
  }
  return cells;
}

}  // namespace cupola::cli
