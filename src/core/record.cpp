#include "cupola/core/record.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

namespace cupola {

const Entry& find_entry(const Record& record, std::string_view name) {
  const auto found = std::ranges::find(record, name, &Entry::name);
  if (found == record.end()) {
    throw InvalidInput(fmt::format("there is no field named '{}'", name));
  }
  return *found;
}

std::size_t detail::chosen(const Entry& entry) {
  if (const auto* text = std::get_if<std::string>(&entry.value)) {
    for (std::size_t position = 0; position < entry.choices.size(); ++position) {
      if (strcasecmp(text->c_str(), entry.choices[position].c_str()) == 0) {
        return position;
      }
    }
  }
  refuse_value(entry, fmt::format("{}one of {}", entry.or_array ? "an array or " : "",
                                  fmt::join(entry.choices, ", ")));
}

void detail::refuse_value(const Entry& entry, std::string_view wanted) {
  std::string given;
  if (const auto* text = std::get_if<std::string>(&entry.value)) {
    given = fmt::format(", not '{}'", *text);
  } else if (const auto* number = std::get_if<Index>(&entry.value)) {
    given = fmt::format(", not {}", *number);
  }
  throw InvalidInput(fmt::format("{} must be {}{}", entry.name, wanted, given));
}

}  // namespace cupola
