#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "cupola/core/array.hpp"
#include "cupola/core/field.hpp"

namespace cupola {

/// A field's value. Enums and devices appear as their names.
using Value = std::variant<bool, Index, double, std::string, std::vector<std::string>, AnyArray,
                           std::complex<double>>;

struct Entry {
  std::string name;
  std::string help;
  Value value;
  std::vector<std::string> choices;  ///< The names that an enum may take; otherwise empty.
  bool or_array = false;  ///< Whether an array may be given in place of one of the choices.
};

/// Options or a result with the types erased, so that each front end is written once for all.
using Record = std::vector<Entry>;

template <class T>
concept Described = requires { T::fields(); };

namespace detail {

/// The position of the entry's value among its choices, in any letter case.
std::size_t chosen(const Entry& entry);
[[noreturn]] void refuse_value(const Entry& entry, std::string_view wanted);

template <class Member>
Entry to_entry(const char* name, const char* help, const Member& member) {
  Entry entry{name, help, {}, {}};
  if constexpr (std::is_enum_v<Member>) {
    const auto names = choices(member);
    entry.choices.assign(names.begin(), names.end());
    entry.value = entry.choices.at(static_cast<std::size_t>(member));
  } else if constexpr (std::is_same_v<Member, Device>) {
    entry.value = to_string(member);
  } else if constexpr (std::is_integral_v<Member> && !std::is_same_v<Member, bool>) {
    entry.value = static_cast<Index>(member);
  } else if constexpr (std::is_convertible_v<Member, AnyArray>) {
    entry.value.emplace<AnyArray>(member);
  } else {
    entry.value = member;
  }
  return entry;
}

/// An option of this type takes a name or an array.
template <class Enum>
Entry to_entry(const char* name, const char* help, const std::variant<Enum, AnyArray>& member) {
  const Enum* choice = std::get_if<Enum>(&member);
  Entry entry = to_entry(name, help, choice != nullptr ? *choice : Enum{});
  if (choice == nullptr) {
    entry.value = std::get<AnyArray>(member);
  }
  entry.or_array = true;
  return entry;
}

template <class Enum>
void assign(std::variant<Enum, AnyArray>& member, const Entry& entry) {
  if (const auto* array = std::get_if<AnyArray>(&entry.value)) {
    member = *array;
  } else {
    member = static_cast<Enum>(chosen(entry));
  }
}

template <class Member>
void assign(Member& member, const Entry& entry) {
  if constexpr (std::is_enum_v<Member>) {
    member = static_cast<Member>(chosen(entry));
  } else if constexpr (std::is_integral_v<Member> && !std::is_same_v<Member, bool>) {
    const Index* value = std::get_if<Index>(&entry.value);
    if (value == nullptr || !std::in_range<Member>(*value)) {
      refuse_value(entry, "a whole number that fits " + to_string(dtype_of<Member>));
    }
    member = static_cast<Member>(*value);
  } else {
    const Member* value = std::get_if<Member>(&entry.value);
    if (value == nullptr) {
      refuse_value(entry, "of the same type as its default");
    }
    member = *value;
  }
}

}  // namespace detail

/// The entry of that name; throws `InvalidInput` if there is none.
const Entry& find_entry(const Record& record, std::string_view name);

template <Described T>
Record to_record(const T& described) {
  return std::apply(
      [&](const auto&... field) {
        return Record{detail::to_entry(field.name, field.help, described.*field.member)...};
      },
      T::fields());
}

/// Options from `to_record(T{})` with some values changed. Entries of other names are ignored.
template <Described T>
T from_record(const Record& record) {
  T options;
  std::apply(
      [&](const auto&... field) {
        (detail::assign(options.*field.member, find_entry(record, field.name)), ...);
      },
      T::fields());
  return options;
}

}  // namespace cupola
