#pragma once

// The arguments of a call, from Python to C++, and the fields of its result, back.

#include <nanobind/nanobind.h>

#include <optional>

#include "cupola/core/record.hpp"
#include "cupola/io/table.hpp"
#include "support/arrays.hpp"

namespace cupola::python {

/// How Python's values become a method's parameter of type `T`. A field whose methods take a type
/// of its own specialises this in its file of bindings.
template <class T>
struct Reader;

/// Throws a TypeError unless `given` suits the type that `like` has. Numbers and text only.
Value read_scalar(nb::handle given, const char* name, const Value& like);

/// The type that stubs give to a value like this one.
const char* annotation_of(const Value& value);

template <class T>
  requires std::is_same_v<T, bool> || std::is_same_v<T, Index> || std::is_same_v<T, double> ||
           std::is_same_v<T, std::string> || std::is_same_v<T, std::vector<std::string>>
struct Reader<T> {
  static const char* annotation() { return annotation_of(T{}); }
  static T read(nb::handle given, const char* name, Context& /*context*/) {
    return std::get<T>(read_scalar(given, name, T{}));
  }
};

template <>
struct Reader<Tensor> {
  static const char* annotation() { return "Any"; }
  static constexpr auto read = read_tensor;
};

/// The method's `out`, which defaults to None.
template <>
struct Reader<std::optional<Output>> {
  static const char* annotation() { return "Any"; }
  static std::optional<Output> read(nb::handle given, const char* name, Context& context) {
    return given.is_none() ? std::nullopt : std::optional(read_output(given, name, context));
  }
};

io::Table read_table(nb::handle given, const char* name, Context& context);

template <>
struct Reader<io::Table> {
  static const char* annotation() { return "Any"; }
  static constexpr auto read = read_table;
};

/// Sets each of `options` that `arguments` names.
void read_options(Record& options, const nb::dict& arguments);

/// An array comes out as None unless there is a destination for it.
nb::object to_python(const Value& value, const Destination* destination = nullptr);

}  // namespace cupola::python
