#pragma once

#include <any>
#include <functional>

#include "support/values.hpp"

namespace cupola::python {

/// An argument between a method's context and its options.
struct Input {
  const char* name;
  const char* help;
  /// For a table: an earlier table, of which text given here names a column to take out.
  const char* column_of = nullptr;
};

struct Description {
  const char* name;  ///< With its folder, such as "learn.select_features".
  const char* doc;   ///< Paragraphs; the first is one short line.
  std::vector<Input> inputs;
  int positional_options = 0;  ///< How many of the first options need no keyword.
};

/// A method with its types erased.
struct Method {
  struct Parameter {
    const char* annotation;
    std::any (*read)(nb::handle given, const char* name, Context& context);
  };

  Description description;
  std::vector<Parameter> parameters;  ///< One for each input.
  Record options;                     ///< The defaults.
  const char* result_title;           ///< Empty if the result is one array.
  Record result;                      ///< Empty, for its names and help.
  std::function<Record(Context&, const std::vector<std::any>& inputs, const Record& options)> call;
};

std::vector<Method>& methods();

/// Adds `Method` and the list `methods`, from which `cupola._methods` makes Python's functions.
void bind_methods(nb::module_& module);

/// A result that is one array, as a result with one field.
struct BareArray {
  AnyArray array;

  static constexpr const char* title = "";

  static constexpr auto fields() { return std::tuple{Field{"array", &BareArray::array, ""}}; }
};

/// Defining one of these publishes `Result method(Context&, inputs..., const Options&)` in Python.
/// Its keywords, defaults, docstring, stub and result class come from the tables of fields.
/// A method may return a `BareArray` instead; Python then returns its input `out`, if it gets one.
class Binding {
 public:
  template <Described Result, class... Parameters>
  Binding(Result (*method)(Context&, Parameters...), Description description) {
    add<std::tuple<std::decay_t<Parameters>...>, Result>(
        method, std::move(description), std::make_index_sequence<sizeof...(Parameters) - 1>());
  }

 private:
  template <class T>
  static Method::Parameter parameter() {
    return {Reader<T>::annotation(), [](nb::handle given, const char* name, Context& context) {
              return std::any(Reader<T>::read(given, name, context));
            }};
  }

  template <class Types, class Result, std::size_t... Position>
  static void add(auto method, Description description, std::index_sequence<Position...>) {
    using Options = std::tuple_element_t<sizeof...(Position), Types>;
    const auto call = [method](Context& context, const std::vector<std::any>& inputs,
                               const Record& options) {
      return to_record(method(
          context, std::any_cast<const std::tuple_element_t<Position, Types>&>(inputs[Position])...,
          from_record<Options>(options)));
    };
    methods().push_back({std::move(description),
                         {parameter<std::tuple_element_t<Position, Types>>()...},
                         to_record(Options{}),
                         Result::title,
                         to_record(Result{}),
                         call});
  }
};

}  // namespace cupola::python
