#include "cupola/linalg/real_matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "linalg/convert.hpp"

namespace cupola::linalg {
namespace {

using Part = io::Table::Part;

DType type_of(const Part& part) {
  const auto* dense = std::get_if<Tensor>(&part.cells);
  return dense != nullptr ? dense->type : std::get<SparseMatrix>(part.cells).values.type;
}

Device device_of(const Part& part) {
  const auto* dense = std::get_if<Tensor>(&part.cells);
  return dense != nullptr ? dense->device : Device::cpu();
}

void require_numbers(const io::Table& table, std::string_view name) {
  if (table.rows() == 0 || table.columns() == 0) {
    throw InvalidInput(fmt::format("{} is empty: it has {} rows and {} columns", name, table.rows(),
                                   table.columns()));
  }
  Index column = 0;
  for (const Part& part : table.parts()) {
    if (part.categorical) {
      throw InvalidInput(fmt::format("column {} of {} holds text; leave it out, or make it numbers",
                                     table.name(column), name));
    }
    if (type_of(part).kind == DType::Kind::complex) {
      throw InvalidInput(fmt::format("{} is complex; give real numbers", name));
    }
    if (device_of(part) != device_of(table.parts().front())) {
      throw InvalidInput(fmt::format("the columns of {} are on different devices", name));
    }
    column += part.columns();
  }
}

/// The matrix with the strides of axes of length 1 made regular, if it then has a usable layout.
std::optional<Tensor> as_it_is(Tensor matrix) {
  for (const int fast : {1, 0}) {
    const int slow = 1 - fast;
    if ((matrix.shape[fast] == 1 || matrix.strides[fast] == 1) &&
        (matrix.shape[slow] == 1 || matrix.strides[slow] >= matrix.shape[fast])) {
      matrix.strides[fast] = 1;
      matrix.strides[slow] = matrix.shape[slow] == 1 ? matrix.shape[fast] : matrix.strides[slow];
      return matrix;
    }
  }
  return std::nullopt;
}

/// Calls `use(row, value)` for the stored cells of one column of a matrix from `by_columns`.
template <class Use>
void for_each_entry(const SparseMatrix& matrix, Index column, const Use& use) {
  const auto offsets = matrix.offsets.view<Index>();
  const auto rows = matrix.indices.view<std::int32_t>();
  visit_dtype<Index, std::uint64_t, double>(matrix.values.type, [&]<class V>(V) {
    const auto values = matrix.values.view<V>();
    for (Index entry = offsets[column]; entry < offsets[column + 1]; ++entry) {
      use(rows[entry], static_cast<double>(values[entry]));
    }
  });
}

template <class T>
void fill_part(Context& context, const Part& part, View<T, 2> cells) {
  if (const auto* dense = std::get_if<Tensor>(&part.cells)) {
    exec::dispatch(context, dense->device,
                   [&]<class On>(On on) { Convert<On>::copy(on, *dense, cells); });
    return;
  }
  const SparseMatrix sparse = by_columns(context, std::get<SparseMatrix>(part.cells));
  context.parallel(sparse.columns, [&](Index column) {
    std::fill_n(&cells(0, column), sparse.rows, T{0});
    for_each_entry(sparse, column,
                   [&](Index row, double value) { cells(row, column) = static_cast<T>(value); });
  });
}

/// One dense part keeps the order that it is nearest to; several are laid side by side.
template <class T>
Tensor assemble(Context& context, const io::Table& table) {
  const Part& first = table.parts().front();
  const auto* only = table.parts().size() == 1 ? std::get_if<Tensor>(&first.cells) : nullptr;
  const bool by_rows = only != nullptr && std::abs(only->strides[1]) <= std::abs(only->strides[0]);
  const Extent shape{table.rows(), table.columns()};
  const Extent strides = by_rows ? Extent{shape[1], Index{1}} : Extent{Index{1}, shape[0]};

  Array<T, 2> storage(shape);
  Queue& queue = context.queue(device_of(first));
  T* const data = storage.write(queue).data;
  Index column = 0;
  for (const Part& part : table.parts()) {
    fill_part(context, part,
              View<T, 2>(data + column * strides[1], {shape[0], part.columns()}, strides,
                         queue.device()));
    column += part.columns();
  }
  Tensor matrix = storage;
  matrix.strides = {strides[0], strides[1]};
  return matrix;
}

}  // namespace

DType real_type(const io::Table& table) {
  const bool single = std::ranges::all_of(table.parts(), [](const Part& part) {
    const DType type = type_of(part);
    return type == dtype_of<float> || type == dtype_of<Float16> || type == dtype_of<BFloat16>;
  });
  return single ? dtype_of<float> : dtype_of<double>;
}

Tensor real_matrix(Context& context, const io::Table& table, std::string_view name,
                   std::optional<DType> type) {
  require_numbers(table, name);
  const DType wanted = type.value_or(real_type(table));
  const auto* first = std::get_if<Tensor>(&table.parts().front().cells);
  if (table.parts().size() == 1 && first != nullptr && first->type == wanted) {
    if (std::optional<Tensor> usable = as_it_is(*first)) {
      return *std::move(usable);
    }
  }
  Tensor matrix;
  visit_dtype<float, double>(wanted, [&]<class T>(T) { matrix = assemble<T>(context, table); });
  return matrix;
}

std::optional<SparseMatrix> sparse_matrix(Context& context, const io::Table& table,
                                          std::string_view name) {
  const auto is_sparse = [](const Part& part) {
    return std::holds_alternative<SparseMatrix>(part.cells);
  };
  if (std::ranges::none_of(table.parts(), is_sparse)) {
    return std::nullopt;
  }
  require_numbers(table, name);
  if (table.parts().size() == 1 && type_of(table.parts().front()) != dtype_of<std::uint64_t>) {
    return by_columns(context, std::get<SparseMatrix>(table.parts().front().cells));
  }
  std::vector<Index> offsets{0};
  std::vector<std::int32_t> rows;
  std::vector<double> values;
  const auto add = [&](Index row, double value) {
    if (value != 0) {
      rows.push_back(static_cast<std::int32_t>(row));
      values.push_back(value);
    }
  };
  for (const Part& part : table.parts()) {
    if (is_sparse(part)) {
      const SparseMatrix sparse = by_columns(context, std::get<SparseMatrix>(part.cells));
      for (Index column = 0; column < sparse.columns; ++column) {
        for_each_entry(sparse, column, add);
        offsets.push_back(std::ssize(rows));
      }
      continue;
    }
    const Tensor dense = real_matrix(context, std::get<Tensor>(part.cells), name, dtype_of<double>);
    const auto cells = dense.view<double, 2>();
    for (Index column = 0; column < cells.shape[1]; ++column) {
      for (Index row = 0; row < cells.shape[0]; ++row) {
        add(row, cells(row, column));
      }
      offsets.push_back(std::ssize(rows));
    }
  }
  return SparseMatrix{SparseMatrix::Order::columns, table.rows(),    table.columns(),
                      std::move(offsets),           std::move(rows), std::move(values)};
}

void require_finite(Context& context, const Tensor& matrix, std::string_view name,
                    const io::Table& source) {
  const Index cell = exec::dispatch(context, matrix.device, [&]<class On>(On on) {
    return Convert<On>::first_not_finite(on, matrix);
  });
  if (cell < matrix.size()) {
    refuse_cell(source, name, cell / matrix.shape[1], cell % matrix.shape[1]);
  }
}

void refuse_cell(const io::Table& source, std::string_view name, Index row, Index column) {
  const bool is_named = column < source.columns() && source.name(column) != std::to_string(column);
  const std::string place =
      is_named ? fmt::format("row {} (counting from 0), column {}", row, source.name(column))
               : fmt::format("row {}, column {} (counting from 0)", row, column);
  throw InvalidInput(
      fmt::format("{} has NaN or infinity at {}; fill it in or drop the row", name, place));
}

}  // namespace cupola::linalg
