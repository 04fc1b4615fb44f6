#include "support/method.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "support/contexts.hpp"

namespace cupola::python {
namespace {

std::vector<std::any> read_inputs(const Method& method, const nb::dict& arguments,
                                  Context& context) {
  const std::vector<Input>& inputs = method.description.inputs;
  std::vector<std::any> values;
  for (const Input& input : inputs) {
    const nb::object given =
        arguments.contains(input.name) ? nb::object(arguments[input.name]) : nb::none();
    if (input.column_of != nullptr && nb::isinstance<nb::str>(given)) {
      const auto source =
          std::ranges::find(inputs, std::string_view(input.column_of), &Input::name);
      auto& table = std::any_cast<io::Table&>(values.at(source - inputs.begin()));
      values.emplace_back(table.take(table.find(nb::cast<std::string>(given))));
    } else {
      values.push_back(method.parameters.at(values.size()).read(given, input.name, context));
    }
  }
  return values;
}

nb::dict call(const Method& method, const nb::dict& arguments, nb::handle watcher) {
  Record options = method.options;
  Record context_options = to_record(ContextOptions{});
  read_options(options, arguments);
  read_options(context_options, arguments);
  const Lease lease(from_record<ContextOptions>(context_options));

  const std::vector<Input>& named = method.description.inputs;
  const std::vector<std::any> inputs = read_inputs(method, arguments, lease.context());
  Record result;
  lease.run([&] { result = method.call(lease.context(), inputs, options); }, watcher);

  if (arguments.contains("out") && !arguments["out"].is_none()) {
    return {};
  }
  const nb::object first = named.empty() ? nb::none() : nb::object(arguments[named.front().name]);
  const Destination destination(first, lease.context());
  nb::dict fields;
  for (const Entry& entry : result) {
    fields[entry.name.c_str()] = to_python(entry.value, &destination);
  }
  return fields;
}

/// The rows that `cupola._methods.Field` reads.
nb::list describe(const Record& record) {
  nb::list rows;
  for (const Entry& entry : record) {
    rows.append(nb::make_tuple(entry.name, entry.help,
                               entry.or_array ? "Any" : annotation_of(entry.value),
                               to_python(entry.value), entry.choices));
  }
  return rows;
}

nb::list describe_inputs(const Method& method) {
  nb::list rows;
  for (const Input& input : method.description.inputs) {
    const char* annotation = method.parameters.at(rows.size()).annotation;
    rows.append(std::string_view(input.name) == "out"
                    ? nb::make_tuple(input.name, input.help, annotation, nb::none())
                    : nb::make_tuple(input.name, input.help, annotation));
  }
  return rows;
}

}  // namespace

std::vector<Method>& methods() {
  static std::vector<Method> all;
  return all;
}

void bind_methods(nb::module_& module) {
  nb::class_<Method>(module, "Method")
      .def_prop_ro("name", [](const Method& method) { return method.description.name; })
      .def_prop_ro("doc", [](const Method& method) { return method.description.doc; })
      .def_prop_ro("inputs", describe_inputs)
      .def_prop_ro("options", [](const Method& method) { return describe(method.options); })
      .def_prop_ro("positional_options",
                   [](const Method& method) { return method.description.positional_options; })
      .def_ro("result_title", &Method::result_title)
      .def_prop_ro("result", [](const Method& method) { return describe(method.result); })
      .def("call", call, nb::arg("arguments"), nb::arg("watcher").none());
  module.attr("methods") = nb::cast(methods(), nb::rv_policy::copy);
  module.attr("context_options") = describe(to_record(ContextOptions{}));
}

}  // namespace cupola::python
