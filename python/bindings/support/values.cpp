#include "support/values.hpp"

#include <fmt/format.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "support/contexts.hpp"

namespace cupola::python {
namespace {

/// In the order of `Value`'s alternatives.
constexpr std::array<const char*, std::variant_size_v<Value>> annotations{
    "bool", "int", "float", "str", "list[str]", "Any", "complex"};

/// NumPy's scalars count as Python's, but a bool is no number and a float is no int.
template <class T>
bool read_as(nb::handle given, T& value) {
  const bool is_numpy = nb::isinstance(given, nb::module_::import_("numpy").attr("generic"));
  const nb::object plain = is_numpy ? given.attr("item")() : nb::borrow(given);
  if (nb::isinstance<nb::bool_>(plain) != std::is_same_v<T, bool> ||
      (std::is_same_v<T, Index> && !PyIndex_Check(plain.ptr()))) {
    return false;
  }
  return nb::try_cast(plain, value);
}

bool read_as(nb::handle given, std::vector<std::string>& value) {
  return !nb::isinstance<nb::str>(given) && nb::try_cast(given, value);
}

bool read_as(nb::handle /*given*/, AnyArray& /*value*/) {
  return false;
}

AnyArray read_array_option(nb::handle given, const char* name) {
  const Lease anywhere;
  Tensor source = read_tensor(given, name, anywhere.context());
  if (source.device.is_gpu() && !source.is_contiguous()) {
    const char* compact = nb::hasattr(given, "contiguous") ? "contiguous" : "copy";
    source = read_tensor(given.attr(compact)(), name, anywhere.context());
  }
  return AnyArray::copy_of(source, anywhere.context().queue(source.device));
}

SparseMatrix read_sparse(nb::handle given, const char* name, Context& context) {
  using Order = SparseMatrix::Order;
  const auto [by_rows, rows, columns, offsets, indices, values] =
      nb::cast<std::tuple<bool, Index, Index, nb::object, nb::object, nb::object>>(given);
  return {by_rows ? Order::rows : Order::columns,
          rows,
          columns,
          read_tensor(offsets, name, context),
          read_tensor(indices, name, context),
          read_tensor(values, name, context)};
}

}  // namespace

const char* annotation_of(const Value& value) {
  return annotations.at(value.index());
}

Value read_scalar(nb::handle given, const char* name, const Value& like) {
  Value value = like;
  if (std::visit([&](auto& held) { return read_as(given, held); }, value)) {
    return value;
  }
  if (std::holds_alternative<Index>(like) && PyLong_CheckExact(given.ptr())) {
    throw InvalidInput(fmt::format("{} must be a whole number that fits int64", name));
  }
  throw nb::type_error(
      fmt::format("{} must be {}, not {}", name, annotation_of(like), nb::inst_name(given).c_str())
          .c_str());
}

io::Table read_table(nb::handle given, const char* name, Context& context) {
  io::Table table;
  for (const nb::handle adapted : nb::module_::import_("cupola._tables").attr("parts")(given)) {
    const nb::object cells = adapted.attr("cells");
    io::Table::Part part;
    if (nb::cast<bool>(adapted.attr("sparse"))) {
      part.cells = read_sparse(cells, name, context);
    } else {
      part.cells = read_tensor(cells, name, context);
    }
    part.names = nb::cast<std::vector<std::string>>(adapted.attr("names"));
    part.categorical = nb::cast<bool>(adapted.attr("categorical"));
    try {
      table.append(std::move(part));
    } catch (const InvalidInput& error) {
      throw InvalidInput(fmt::format("{}: {}", name, error.what()));
    }
  }
  return table;
}

void read_options(Record& options, const nb::dict& arguments) {
  for (Entry& entry : options) {
    const char* name = entry.name.c_str();
    if (!arguments.contains(name)) {
      continue;
    }
    const nb::object given = arguments[name];
    if (entry.or_array ? nb::isinstance<nb::str>(given)
                       : !std::holds_alternative<AnyArray>(entry.value)) {
      entry.value = read_scalar(given, name, entry.value);
    } else if (!given.is_none()) {
      entry.value = read_array_option(given, name);
    }
  }
}

nb::object to_python(const Value& value, const Destination* destination) {
  return std::visit(
      [&]<class T>(const T& held) -> nb::object {
        if constexpr (std::is_same_v<T, AnyArray>) {
          return destination != nullptr ? (*destination)(held) : nb::none();
        } else {
          return nb::cast(held);
        }
      },
      value);
}

}  // namespace cupola::python
