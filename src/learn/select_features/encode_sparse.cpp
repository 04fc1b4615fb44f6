// A sparse column stays sparse unless packing all its cells takes less room.

#include <algorithm>

#include "learn/select_features/encode.hpp"

namespace cupola::learn::select {
namespace {

template <class V>
struct SparseColumn {
  View<const std::int32_t> rows;
  View<const V> values;
};

/// Halves a long column first, so that cancelling need not wait for the whole sort.
template <class V>
void sort_in_parts(Context& context, std::span<V> values) {
  constexpr std::size_t longest_part = 1 << 16;
  if (values.size() <= longest_part) {
    std::ranges::sort(values);
    return;
  }
  context.poll();
  const std::size_t half = values.size() / 2;
  std::ranges::nth_element(values, values.begin() + half);
  sort_in_parts(context, values.first(half));
  sort_in_parts(context, values.subspan(half));
}

/// `bounds` has room for one value more than the column stores.
template <class V>
Coding<V> find_coding(Context& context, View<const V> values, Index rows, const Rule& rule,
                      V* bounds, std::vector<V>& scratch) {
  const Index zeros = rows - values.size();
  Survey<V> survey;
  if (zeros > 0) {
    survey.add(0, rule.whole_limit);
  }
  for (Index entry = 0; entry < values.size(); ++entry) {
    survey.add(values[entry], rule.whole_limit);
  }
  auto coding = Coding<V>::from(survey, rule, short_span);
  if (!coding.decided) {
    scratch.clear();
    for (Index entry = 0; entry < values.size(); ++entry) {
      if (!is_missing(values[entry])) {
        scratch.push_back(values[entry]);
      }
    }
    sort_in_parts<V>(context, scratch);
    const Index negatives = std::ranges::lower_bound(scratch, V{0}) - scratch.begin();
    find_levels(Sorted<V>{scratch.data(), std::ssize(scratch) + zeros, zeros, negatives}, rule,
                bounds, coding);
  }
  return coding;
}

Column smaller_layout(Index feature, Index levels, Index entries, const Plan& plan) {
  const Column dense = Column::dense(feature, levels, plan.rows, plan.plane_levels);
  Column sparse = dense;
  sparse.layout = Layout::sparse;
  sparse.length = static_cast<std::int32_t>(entries);
  return sparse.size_bytes() < dense.size_bytes() ? sparse : dense;
}

template <class V>
void fill(const Column& column, const SparseColumn<V>& source, const Coding<V>& coding,
          const std::vector<std::int32_t>& positions, std::vector<Run<std::int32_t>>& scratch) {
  // Zero's level trades codes with the first.
  const bool has_zeros = source.values.size() < std::ssize(positions);
  const std::int32_t zero = has_zeros ? coding.encode(V{0}) : 0;
  const auto entry_at = [&](Index i) {
    const std::int32_t code = coding.encode(source.values[i]);
    return Entry{positions[source.rows[i]], code == zero ? 0 : code == 0 ? zero : code};
  };
  if (column.layout == Layout::sparse) {
    for (Index i = 0; i < column.length; ++i) {
      reinterpret_cast<Entry*>(column.data)[i] = entry_at(i);
    }
    return;
  }
  scratch.assign(divide_up(column.length, run_rows), {});
  for (Index i = 0; i < source.values.size(); ++i) {
    const Entry entry = entry_at(i);
    scratch[entry.row / run_rows].cell[entry.row % run_rows] = entry.code;
  }
  for (Index run = 0; run < std::ssize(scratch); ++run) {
    column.store(run, scratch[run]);
  }
}

/// Makes one shelf of the columns whose entries `offsets` delimits.
template <class V>
void encode_batch(Context& context, const Plan& plan, const SparseMatrix& matrix,
                  View<const Index> offsets, Index first_feature,
                  const std::vector<std::int32_t>& positions, const Rule& rule,
                  PackedTable& packed) {
  const Index count = offsets.size() - 1;
  const Index entries = offsets[count] - offsets[0];
  const auto rows = matrix.indices.view<std::int32_t>();
  const auto values = matrix.values.view<V>();
  const auto source = [&](Index column) {
    const Index length = offsets[column + 1] - offsets[column];
    return SparseColumn<V>{rows.slice(offsets[column], length),
                           values.slice(offsets[column], length)};
  };
  const Index task_columns = exec::Grain::for_cost(entries / count + 8).items;
  const auto for_each_column = [&]<class Scratch>(Scratch, const auto& use) {
    context.parallel(divide_up(count, task_columns), [&](Index task) {
      std::vector<Scratch> scratch;
      for (Index i = task * task_columns; i < std::min(count, (task + 1) * task_columns); ++i) {
        use(i, scratch);
      }
    });
  };

  Array<V> bounds(entries + count);
  V* const all_bounds = bounds.write().data;
  std::vector<Coding<V>> codings(count);
  std::vector<Column> columns(count);
  for_each_column(V{}, [&](Index i, std::vector<V>& scratch) {
    const View<const V> own = source(i).values;
    codings[i] = find_coding(context, own, plan.rows, rule,
                             all_bounds + offsets[i] - offsets[0] + i, scratch);
    columns[i] = smaller_layout(first_feature + i, codings[i].levels(), own.size(), plan);
  });

  Shelf shelf(std::move(columns));
  std::vector<Column> placed;
  shelf.place(shelf.bytes.write(), placed);
  for_each_column(Run<std::int32_t>{}, [&](Index i, std::vector<Run<std::int32_t>>& scratch) {
    fill(placed[i], source(i), codings[i], positions, scratch);
  });
  for (Index i = 0; i < count; ++i) {
    for (Index edge = 0; codings[i].binned && edge + 1 < codings[i].values; ++edge) {
      packed.edges[first_feature + i].push_back(reported_edge(codings[i], edge));
    }
  }
  packed.add(std::move(shelf), plan);
}

}  // namespace

void encode_sparse(Context& context, const Plan& plan, const SparseMatrix& matrix,
                   Index first_feature, const std::vector<std::int32_t>& positions,
                   const Rule& rule, PackedTable& packed) {
  const View<const Index> offsets = matrix.offsets.view<Index>();
  for (Index first = 0; first < matrix.columns;) {
    const Index last = partition_point(first + 1, matrix.columns, [&](Index column) {
      const Index entries = offsets[column + 1] - offsets[first];
      return entries * Index{sizeof(Entry)} + (column - first) * Index{2 * sizeof(Column)} <=
             plan.buffer_bytes / 2;
    });
    visit_dtype<Index, std::uint64_t, double>(matrix.values.type, [&]<class V>(V) {
      encode_batch<V>(context, plan, matrix, offsets.slice(first, last - first + 1),
                      first_feature + first, positions, rule, packed);
    });
    first = last;
  }
}

}  // namespace cupola::learn::select
