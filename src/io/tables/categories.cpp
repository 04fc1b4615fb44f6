#include "io/tables/categories.hpp"

#include <fmt/format.h>

#include "io/tables/numbers.hpp"
#include "io/text.hpp"

namespace cupola::io {
namespace {

/// Up to this many whole numbers beside text may be codes, such as chromosomes 1 to 22, X and Y.
constexpr Index most_codes = 32;

/// A column's distinct values by what they look like.
struct Census {
  Index numbers = 0;
  Index fractions = 0;  ///< Of the numbers.
  Index almost = 0;     ///< With a unit, or with the other decimal mark.
  Index words = 0;
  std::vector<std::int32_t> strays;  ///< The labels of the last two kinds.
};

/// Such as "3.5 kg", "USD 12.50" or "<0.01". Identifiers such as "A12" and "12A" are not.
bool has_unit(std::string_view text) {
  const std::size_t first = text.find_first_of("0123456789");
  if (first == std::string_view::npos) {
    return false;
  }
  const std::string_view digits = text.substr(first, text.find_last_of("0123456789") + 1 - first);
  const std::size_t unit_bytes = text.size() - digits.size();
  const bool is_set_apart = digits.end() != text.end() && *digits.end() == ' ';
  constexpr std::size_t longest_unit = 5;
  return unit_bytes <= longest_unit &&
         (is_set_apart || digits.find_first_of(".,") != std::string_view::npos) &&
         is_number(digits);
}

Census take_census(Context& context, const std::vector<std::string>& categories, char decimal) {
  Census census;
  for (std::int32_t label = 0; label < std::ssize(categories); ++label) {
    if (label % 65536 == 0) {
      context.poll();
    }
    const std::string& category = categories[label];
    if (const std::optional<Number> number = parse_number(category, decimal)) {
      ++census.numbers;
      census.fractions += number->is_whole ? 0 : 1;
    } else if (!parse_word(category)) {
      ++(has_unit(category) ? census.almost : census.words);
      census.strays.push_back(label);
    }
  }
  return census;
}

bool are_categories(const Census& census, std::span<const std::int32_t> labels) {
  const Index numeric = census.numbers + census.almost;
  if (census.strays.empty() || census.words >= numeric) {
    return true;
  }
  if (census.numbers == 0) {
    return census.almost <= most_codes;  // Doses such as "5 mg" and "10 mg".
  }
  if (census.fractions > 0) {
    return false;
  }
  if (numeric <= most_codes) {
    const auto recurs = [&](std::int32_t stray) { return std::ranges::count(labels, stray) > 1; };
    return std::ranges::all_of(census.strays, recurs);
  }
  // Identifiers such as ticket numbers, many of which have letters.
  return census.words > most_codes && 4 * census.words >= numeric;
}

/// Whether the last row alone has a label such as "Total".
bool ends_with_totals(std::span<const std::int32_t> labels,
                      const std::vector<std::string>& categories) {
  constexpr std::string_view words[] = {"total", "totals", "total:", "grand total", "sum"};
  const std::int32_t last = labels.back();
  return last >= 0 &&
         std::ranges::any_of(words, [&](auto word) { return is_word(categories[last], word); }) &&
         std::ranges::count(labels, last) == 1;
}

const char* find_label(const ChunkedText& text, std::span<const std::int32_t> labels,
                       std::int32_t label) {
  return text.row(std::ranges::find(labels, label) - labels.begin()).next;
}

void require_categories(Context& context, const ChunkedText& text, const std::string& name,
                        std::span<const std::int32_t> labels,
                        const std::vector<std::string>& categories) {
  const auto refuse = [&](std::int32_t label, std::string_view problem) {
    text.file.refuse(find_label(text, labels, label),
                     fmt::format("{} in column {} {}, or list the column in text_columns",
                                 excerpt(categories[label]), name, problem));
  };
  if (ends_with_totals(labels, categories)) {
    refuse(labels.back(), "marks a row of totals, which is not a sample; remove the row");
  }
  const Census census = take_census(context, categories, text.dialect.decimal);
  if (!are_categories(census, labels)) {
    const std::int32_t stray = census.strays.front();
    refuse(stray, is_number(categories[stray])
                      ? "has another decimal mark than the file's other numbers; correct it"
                      : "is text among numbers; write a plain number or NA there");
  }
}

void relabel(std::span<std::int32_t> labels, const Dictionary& from, Dictionary& to) {
  // The dictionary serves every column, so remembering all of it could cost more than the lookups.
  std::vector<std::int32_t> known(std::min(from.texts().size(), labels.size()), -1);
  for (std::int32_t& label : labels) {
    if (label >= std::ssize(known)) {
      label = to.add(from.texts()[label]);
    } else if (label >= 0) {
      if (known[label] < 0) {
        known[label] = to.add(from.texts()[label]);
      }
      label = known[label];
    }
  }
}

}  // namespace

std::vector<std::string> merge_labels(Context& context, const ChunkedText& text,
                                      const Schema& schema, Index column,
                                      const std::vector<Dictionary>& dictionaries,
                                      std::span<std::int32_t> labels) {
  Dictionary own =
      schema.is_declared(column) ? Dictionary(schema.categories[column]) : Dictionary();
  const auto declared = static_cast<std::int32_t>(own.texts().size());
  for (std::size_t number = 0; number < text.chunks.size(); ++number) {
    context.poll();
    const Chunk& chunk = text.chunks[number];
    relabel(labels.subspan(chunk.first_row, chunk.rows), dictionaries[number], own);
  }
  std::vector<std::string> categories = std::move(own).take_texts();

  if (declared > 0 && std::ssize(categories) > declared) {
    refuse_value(text.file, find_label(text, labels, declared), schema, column,
                 categories[declared]);
  }
  if (schema.contents[column] != Content::text) {
    require_categories(context, text, excerpt(schema.name(column)), labels, categories);
  }
  return categories;
}

}  // namespace cupola::io
