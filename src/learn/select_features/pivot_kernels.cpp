#include "cupola/exec/histogram.hpp"
#include "cupola/exec/scan.hpp"
#include "cupola/exec/sort.hpp"
#include "learn/select_features/pivot.hpp"

namespace cupola::learn::select {
namespace {

using exec::Backend;

template <Layout Stored>
void unpack_as(Backend on, Column column, View<std::int32_t> codes) {
  exec::for_each(on, column.length, [=] CUPOLA_FN(Index i) {
    const Entry entry = column.entry<Stored>(i);
    codes.data[entry.row] = entry.code;
  });
}

Array<std::int32_t> unpack_codes(Backend on, Index rows, const Shelf* shelf, Index position) {
  Array<std::int32_t> result(round_up(rows, step_rows));
  const View<std::int32_t> codes = result.write(on);
  on.queue().clear(codes.data, codes.size() * Index{sizeof(std::int32_t)});
  if (shelf != nullptr) {
    Column column = shelf->columns[position];
    const Array<std::byte> bytes = shelf->bytes.slice(column.offset, column.size_bytes());
    column.data = const_cast<std::byte*>(bytes.read(on).data);
    visit_layout(column.layout, [&]<Layout Stored>() { unpack_as<Stored>(on, column, codes); });
    if (!shelf->resident) {
      shelf->bytes.evict(on.device());
    }
  }
  return result;
}

void repeat_last(Backend on, View<std::int32_t> order, Index rows) {
  exec::for_each(on, order.size() - rows,
                 [=] CUPOLA_FN(Index i) { order[rows + i] = order[rows - 1]; });
}

/// Numbers each group by the place of its first row, were the rows sorted by group.
template <class Key>
void number_by_sorting(Backend on, View<std::int32_t> groups, Key key_of, int bits) {
  Array<std::uint64_t> sorted_keys(groups.size());
  const View<std::uint64_t> keys = sorted_keys.write(on);
  exec::for_each(on, keys.size(), [=] CUPOLA_FN(Index row) { keys[row] = key_of(row); });
  exec::sort(on, keys, bits);
  exec::for_each(on, keys.size(), [=] CUPOLA_FN(Index row) {
    const std::uint64_t key = key_of(row);
    groups[row] = static_cast<std::int32_t>(
        partition_point(0, keys.size(), [&](Index i) { return keys[i] < key; }));
  });
}

Groups group_rows(Backend on, const Pivot& pivot, Index class_count) {
  const Index rows = pivot.classes->rows();
  const Index combinations = pivot.levels * class_count;
  if (class_count == 1 && pivot.is_direct(1)) {
    return {pivot.codes.slice(0, rows), combinations, true, {}};
  }
  Groups result{Array<std::int32_t>(rows), combinations, pivot.is_direct(class_count), {}};
  const View<std::int32_t> groups = result.of_row.write(on);
  const std::int32_t* codes = pivot.codes.read(on).data;
  const std::int32_t* labels = class_count > 1 ? pivot.classes->labels.read(on).data : nullptr;
  const auto key_of = [=] CUPOLA_FN(Index row) {
    return static_cast<std::uint64_t>(codes[row] * class_count +
                                      (labels != nullptr ? labels[row] : 0));
  };
  if (result.direct) {
    exec::for_each(on, rows, [=] CUPOLA_FN(Index row) {
      groups.data[row] = static_cast<std::int32_t>(key_of(row));
    });
  } else {
    result.count = rows;
    number_by_sorting(on, groups, key_of, code_bits(combinations));
  }
  return result;
}

}  // namespace

template <class On>
Array<std::int32_t> PivotKernels<On>::unsorted_order(On on, const Plan& plan) {
  Array<std::int32_t> result(plan.runs() * run_rows);
  const View<std::int32_t> order = result.write(on);
  const Index last = plan.rows - 1;
  exec::for_each(on, order.size(), [=] CUPOLA_FN(Index i) {
    order.data[i] = static_cast<std::int32_t>(lesser(i, last));
  });
  return result;
}

template <class On>
Classes PivotKernels<On>::sort_by_class(On on, const Plan& plan, const PackedTable& target,
                                        Array<std::int32_t>& order) {
  const Index rows = plan.rows;
  const Shelf& shelf = target.shelves.front();
  const Index levels = shelf.columns.front().levels;
  Array<std::int32_t> unpacked = unpack_codes(on, rows, &shelf, 0);
  const View<std::uint32_t> codes(reinterpret_cast<std::uint32_t*>(unpacked.modify(on).data),
                                  {rows}, on.device());
  exec::sort(on, codes, order.modify(on).slice(0, rows), code_bits(levels));
  repeat_last(on, order.modify(on), rows);

  // A level that does not occur gets no class, and leaves its start at 0.
  Array<std::int32_t> row_labels(rows);
  Array<std::int32_t> class_starts(levels);
  const View<std::int32_t> starts = class_starts.write(on);
  const View<std::int32_t> labels = row_labels.write(on);
  on.queue().clear(starts.data, levels * Index{sizeof(std::int32_t)});
  const auto starts_class = [=]
      CUPOLA_FN(Index row) { return row > 0 && codes[row] != codes[row - 1] ? 1 : 0; };
  exec::scan(on, rows, std::int32_t{0}, starts_class, exec::Plus{},
             [=] CUPOLA_FN(Index row, std::int32_t label) {
               labels[row] = label;
               if (starts_class(row) != 0) {
                 starts[label] = static_cast<std::int32_t>(row);
               }
             });
  std::vector<std::int32_t> found = class_starts.to_vector();
  found.erase(std::remove(found.begin() + 1, found.end(), 0), found.end());
  found.push_back(static_cast<std::int32_t>(rows));
  return {std::move(found), row_labels};
}

template <class On>
Pivot PivotKernels<On>::unpack(On on, Classes& classes, const Shelf* shelf, Index column) {
  return {&classes, unpack_codes(on, classes.rows(), shelf, column),
          shelf != nullptr ? shelf->columns[column].levels : 1};
}

template <class On>
const std::uint32_t* PivotKernels<On>::masks(On on, Pivot& pivot) {
  if (pivot.masks) {
    return pivot.masks->read(on).data;
  }
  const View<const MaskStep> steps = pivot.classes->steps.list().read(on);
  const auto* code_runs = reinterpret_cast<const Run<std::int32_t>*>(pivot.codes.read(on).data);
  const int levels = static_cast<int>(pivot.levels);
  std::uint32_t* result = pivot.masks.emplace(steps.size() * levels * step_runs).write(on).data;
  exec::for_each(
      on, Extent{steps.size(), Index{step_runs}},
      [=] CUPOLA_FN(Index mask, Index run) {
        constexpr int hidden = 255;  // No level of a pivot that has masks.
        const MaskStep step = steps[mask];
        const Index first_row = Index{step.step} * step_rows + run * run_rows;
        Run<std::int32_t> codes = code_runs[first_row / run_rows];
        CUPOLA_UNROLL
        for (int i = 0; i < run_rows; ++i) {
          const bool in_class = first_row + i >= step.first_row && first_row + i < step.last_row;
          codes.cell[i] = in_class ? codes.cell[i] : hidden;
        }
        const Run<std::uint8_t> bytes = narrowed(codes);
        std::uint32_t planes[8];
        CUPOLA_UNROLL
        for (int plane = 0; plane < 8; ++plane) {
          planes[plane] = plane_of(bytes, plane);
        }
        for (int level = 0; level < levels; ++level) {
          std::uint32_t rows = ~0U;
          CUPOLA_UNROLL
          for (int plane = 0; plane < 8; ++plane) {
            rows &= (level >> plane & 1) != 0 ? planes[plane] : ~planes[plane];
          }
          result[(mask * levels + level) * step_runs + run] = rows;
        }
      },
      exec::Grain::for_cost(run_rows / 4));
  return result;
}

template <class On>
const Groups& PivotKernels<On>::groups(On on, Pivot& pivot, bool by_class, bool with_sizes) {
  const Index class_count = by_class ? pivot.classes->count() : 1;
  std::optional<Groups>& kept = pivot.groups[class_count > 1 ? 1 : 0];
  if (!kept) {
    kept = group_rows(on, pivot, class_count);
  }
  if (with_sizes && kept->sizes.size() == 0) {
    const std::int32_t* of_row = kept->of_row.read(on).data;
    kept->sizes = Array<std::uint32_t>(kept->count);
    exec::histogram(on, kept->sizes.write(on), kept->of_row.size(),
                    [=] CUPOLA_FN(Index row) { return of_row[row]; });
  }
  return *kept;
}

template struct PivotKernels<Backend>;

}  // namespace cupola::learn::select
