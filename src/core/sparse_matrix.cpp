#include "cupola/core/sparse_matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "cupola/core/array.hpp"

namespace cupola {
namespace {

constexpr Index lines_a_poll = 4096;

/// Reads an array of offsets or indices, of either width.
class IndexReader {
 public:
  IndexReader(const Tensor& tensor, const char* name) : size_(tensor.size()) {
    if (tensor.type == dtype_of<std::int32_t>) {
      narrow_ = tensor.view<std::int32_t>();
    } else if (tensor.type == dtype_of<Index>) {
      wide_ = tensor.view<Index>();
    } else {
      throw InvalidInput(
          fmt::format("the sparse matrix's {} are {}; convert them to int32 or int64", name,
                      to_string(tensor.type)));
    }
  }

  Index size() const { return size_; }
  Index operator[](Index i) const { return narrow_.data != nullptr ? narrow_[i] : wide_[i]; }

 private:
  Index size_;
  View<const std::int32_t> narrow_;
  View<const Index> wide_;
};

void check_shape(const SparseMatrix& matrix) {
  constexpr Index max_rows = std::numeric_limits<std::int32_t>::max();
  if (matrix.rows < 0 || matrix.rows > max_rows || matrix.columns < 0 ||
      matrix.columns > max_sparse_columns) {
    throw InvalidInput(fmt::format("the sparse matrix is {} x {}; the limit is {} x {}",
                                   matrix.rows, matrix.columns, max_rows, max_sparse_columns));
  }
  for (const Tensor* array : {&matrix.offsets, &matrix.indices, &matrix.values}) {
    if (array->device.is_gpu() || array->rank() != 1) {
      throw InvalidInput("a sparse matrix's three arrays must be vectors in host memory");
    }
  }
}

/// Returns whether the indices of every line ascend.
bool check_entries(Context& context, const SparseMatrix& matrix, const IndexReader& offsets,
                   const IndexReader& indices) {
  const bool by_rows = matrix.order == SparseMatrix::Order::rows;
  const Index lines = by_rows ? matrix.rows : matrix.columns;
  const Index length = by_rows ? matrix.columns : matrix.rows;
  const Index entries = std::min(indices.size(), matrix.values.size());
  if (offsets.size() != lines + 1) {
    throw InvalidInput(fmt::format("the sparse matrix is corrupt: {} offsets for {} lines",
                                   offsets.size(), lines));
  }
  bool ascending = true;
  for (Index line = 0; line < lines; ++line) {
    if (offsets[line] < 0 || offsets[line] > offsets[line + 1] || offsets[line + 1] > entries) {
      throw InvalidInput(
          fmt::format("the sparse matrix is corrupt: line {} runs from entry {} to {} of {}", line,
                      offsets[line], offsets[line + 1], entries));
    }
    Index previous = -1;
    for (Index entry = offsets[line]; entry < offsets[line + 1]; ++entry) {
      const Index index = indices[entry];
      if (index < 0 || index >= length) {
        throw InvalidInput(
            fmt::format("the sparse matrix is corrupt: line {} has index {}, outside 0 to {}", line,
                        index, length - 1));
      }
      ascending = ascending && index > previous;
      previous = index;
    }
    if (line % lines_a_poll == 0) {
      context.poll();
    }
  }
  return ascending;
}

template <class Stored>
struct Columns {
  std::vector<Index> offsets;
  View<std::int32_t> rows;
  View<Stored> values;
};

/// The sum as SciPy takes it, in the matrix's own type: integers wrap, and booleans stay 0 or 1.
template <class Source, class Stored>
Stored add_entries(Stored a, Stored b, bool boolean) {
  if constexpr (std::is_integral_v<Source>) {
    const auto sum = static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b);
    return boolean ? a | b : static_cast<Source>(sum);
  } else {
    return static_cast<std::conditional_t<std::is_class_v<Source>, float, Source>>(a + b);
  }
}

/// Sorts each column by row and adds up the entries of one position.
template <class Source, class Stored>
void merge_duplicates(Context& context, Columns<Stored>& columns, bool boolean) {
  std::vector<std::pair<std::int32_t, Stored>> entries;
  Index kept = 0;
  for (std::size_t column = 0; column + 1 < columns.offsets.size(); ++column) {
    context.poll();
    entries.clear();
    for (Index entry = columns.offsets[column]; entry < columns.offsets[column + 1]; ++entry) {
      entries.emplace_back(columns.rows[entry], columns.values[entry]);
    }
    std::ranges::stable_sort(entries, {}, &std::pair<std::int32_t, Stored>::first);
    columns.offsets[column] = kept;
    for (const auto& [row, value] : entries) {
      if (kept > columns.offsets[column] && columns.rows[kept - 1] == row) {
        columns.values[kept - 1] = add_entries<Source>(columns.values[kept - 1], value, boolean);
      } else {
        columns.rows[kept] = row;
        columns.values[kept++] = value;
      }
    }
  }
  columns.offsets.back() = kept;
}

/// Calls `use(row, column, entry)` for every entry, and for those of one column in order. Each
/// thread owns a range of columns, which for a matrix by rows it has to find in every row.
template <class Use>
void for_each_entry(Context& context, const SparseMatrix& matrix, const IndexReader& offsets,
                    const IndexReader& indices, bool ascending, const Use& use) {
  const bool by_rows = matrix.order == SparseMatrix::Order::rows;
  const Index tasks = std::clamp<Index>(indices.size() >> 16, 1, context.threads());
  context.parallel(tasks, [&](Index task) {
    const Index low = matrix.columns * task / tasks;
    const Index high = matrix.columns * (task + 1) / tasks;
    for (Index line = by_rows ? 0 : low; line < (by_rows ? matrix.rows : high); ++line) {
      Index entry = offsets[line];
      Index end = offsets[line + 1];
      if (by_rows && ascending && tasks > 1) {
        entry = partition_point(entry, end, [&](Index i) { return indices[i] < low; });
        end = nearby_partition_point(entry, end, [&](Index i) { return indices[i] < high; });
      }
      for (; entry < end; ++entry) {
        const Index column = by_rows ? indices[entry] : line;
        if (column >= low && column < high) {
          use(by_rows ? line : indices[entry], column, entry);
        }
      }
      if (line % lines_a_poll == 0) {
        context.poll();
      }
    }
  });
}

template <class Source>
SparseMatrix convert(Context& context, const SparseMatrix& matrix, const IndexReader& offsets,
                     const IndexReader& indices, bool ascending) {
  using Whole = std::conditional_t<std::is_same_v<Source, std::uint64_t>, std::uint64_t, Index>;
  using Stored = std::conditional_t<std::is_integral_v<Source>, Whole, double>;
  using Widened = std::conditional_t<std::is_class_v<Source>, float, Stored>;
  std::vector<Index> next(matrix.columns + 1);
  for_each_entry(context, matrix, offsets, indices, ascending,
                 [&](Index, Index column, Index) { ++next[column + 1]; });
  std::partial_sum(next.begin(), next.end(), next.begin());

  Array<std::int32_t> rows(next.back());
  Array<Stored> values(next.back());
  Columns<Stored> columns{next, rows.write(), values.write()};
  const auto* source = static_cast<const Source*>(matrix.values.data);
  const Index stride = matrix.values.strides[0];
  for_each_entry(context, matrix, offsets, indices, ascending,
                 [&](Index row, Index column, Index entry) {
                   const Index place = next[column]++;
                   columns.rows.data[place] = static_cast<std::int32_t>(row);
                   columns.values.data[place] = static_cast<Widened>(source[entry * stride]);
                 });
  if (!ascending) {
    merge_duplicates<Source>(context, columns, matrix.values.type == dtype_of<bool>);
  }
  return {SparseMatrix::Order::columns, matrix.rows, matrix.columns,
          std::move(columns.offsets),   rows,        values};
}

}  // namespace

SparseMatrix by_columns(Context& context, const SparseMatrix& matrix) {
  check_shape(matrix);
  const IndexReader offsets(matrix.offsets, "offsets");
  const IndexReader indices(matrix.indices, "indices");
  const bool ascending = check_entries(context, matrix, offsets, indices);
  if (ascending && matrix.order == SparseMatrix::Order::columns &&
      matrix.offsets.type == dtype_of<Index> && matrix.indices.type == dtype_of<std::int32_t> &&
      (matrix.values.type == dtype_of<Index> || matrix.values.type == dtype_of<std::uint64_t> ||
       matrix.values.type == dtype_of<double>)) {
    return matrix;
  }
  SparseMatrix converted;
  visit_real(matrix.values.type, [&]<class Source>(Source) {
    converted = convert<Source>(context, matrix, offsets, indices, ascending);
  });
  return converted;
}

SparseMatrix by_columns(const SparseMatrix& matrix) {
  Context serial({.device = "cpu", .threads = 1});
  return by_columns(serial, matrix);
}

}  // namespace cupola
