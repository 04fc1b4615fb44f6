// Three ways to a feature's sums. Small tables are filled from planes or by a histogram, and then
// added up. Where a table would be mostly empty, the cells' keys are sorted instead.

#include "cupola/exec/histogram.hpp"
#include "cupola/exec/reduce.hpp"
#include "cupola/exec/sort.hpp"
#include "learn/select_features/count.hpp"

namespace cupola::learn::select {
namespace {

using exec::Backend;
using Pivots = PivotKernels<Backend>;

/// By column, code and group.
using Tables = View<std::uint32_t, 3>;

/// Past this many, the masks cost more than decoding the planes.
constexpr Index most_masks = 128;

/// Tables are filled in batches that stay in the last cache until they are added up.
constexpr Index cached_table_bytes = Backend::is_gpu ? Index{32} << 20 : Index{8} << 20;

/// Calls `use` with as many columns at a time as fit `bytes`.
template <class Use>
void in_batches(Backend on, const Kind& kind, Index bytes, Index column_bytes, const Use& use) {
  const View<const Column> columns = kind.columns.read(on);
  const Index width = greater<Index>(bytes / greater<Index>(column_bytes, 1), 1);
  for (Index first = 0; first < columns.size(); first += width) {
    use(columns.slice(first, lesser(width, columns.size() - first)));
  }
}

void fill_from_planes(Backend on, View<const Column> columns, int planes, Pivot& pivot,
                      Tables tables) {
  on.queue().clear(tables.data, tables.size() * Index{sizeof(std::uint32_t)});
  count_planes(on,
               {columns, planes, static_cast<int>(tables.shape[1]), pivot.classes->spans.read(on),
                Pivots::masks(on, pivot), static_cast<int>(pivot.levels),
                static_cast<int>(pivot.classes->count()), tables.data});
}

template <Layout Stored>
void fill_by_histogram(Backend on, View<const Column> columns, Index length, Pivot& pivot,
                       Tables tables) {
  const Groups& groups = Pivots::groups(on, pivot, true, Stored == Layout::sparse);
  const std::int32_t* group_of = groups.of_row.read(on).data;
  const auto group_count = static_cast<std::int32_t>(groups.count);
  const View<std::uint32_t, 2> cells(tables.data, {columns.size(), tables.strides[0]}, on.device());
  exec::histogram(on, cells, length, [=] CUPOLA_FN(Index column, Index i) {
    const Column& own = columns.data[column];
    if (Stored == Layout::sparse && i >= own.length) {
      return -1;
    }
    const Entry entry = own.entry<Stored>(i);
    return entry.code * group_count + group_of[Stored == Layout::sparse ? entry.row : i];
  });
}

/// The rows of a group that a sparse column does not store have code 0.
void add_zeros(Backend on, Pivot& pivot, Tables tables) {
  const View<const std::uint32_t> sizes = Pivots::groups(on, pivot, true, true).sizes.read(on);
  exec::for_each(on, Extent{tables.shape[0], sizes.size()},
                 [=] CUPOLA_FN(Index column, Index group) {
                   std::uint32_t zeros = sizes[group];
                   for (Index code = 1; code < tables.shape[1]; ++code) {
                     zeros -= tables(column, code, group);
                   }
                   tables(column, 0, group) = zeros;
                 });
}

void add_up(Backend on, View<const Column> columns, Tables tables, Index classes, CountJob job) {
  const Index pairs = tables.strides[0] / classes;
  const Index* n_log_n = job.n_log_n.data;
  exec::reduce_rows(
      on, {columns.size(), pairs}, Sums{},
      [=] CUPOLA_FN(Index column, Index pair) {
        const std::uint32_t* by_class = tables.data + (column * pairs + pair) * classes;
        Index rows = 0;
        Index triple = 0;
        for (Index label = 0; label < classes; ++label) {
          rows += by_class[label];
          triple += n_log_n[by_class[label]];
        }
        return Sums{n_log_n[rows], triple, rows > 0 ? 1 : 0};
      },
      exec::Plus{},
      [=] CUPOLA_FN(Index column, const Sums& sums) { job.sums[columns[column].feature] = sums; },
      exec::Grain::for_cost(classes));
}

void count_in_tables(Backend on, const Kind& kind, Pivot& pivot, const CountJob& job) {
  const Index classes = pivot.classes->count();
  const Index groups = pivot.levels * classes;
  const Index table_bytes = kind.levels * groups * Index{sizeof(std::uint32_t)};
  const Index wanted = greater(cached_table_bytes, table_bytes * on.context().threads());
  const bool from_planes = kind.layout == Layout::planes && pivot.levels <= most_masks &&
                           pivot.classes->spans.size() > 0;
  Array<std::uint32_t, 3> storage;
  in_batches(on, kind, lesser(wanted, job.buffer_bytes / 2), table_bytes,
             [&](View<const Column> columns) {
               if (storage.size() == 0) {
                 storage = Array<std::uint32_t, 3>({columns.size(), kind.levels, groups});
               }
               const Tables tables = storage.write(on).slice(0, columns.size());
               if (from_planes) {
                 fill_from_planes(on, columns, kind.bits, pivot, tables);
               } else {
                 visit_layout(kind.layout, [&]<Layout Stored>() {
                   fill_by_histogram<Stored>(on, columns, kind.length, pivot, tables);
                 });
               }
               if (kind.layout == Layout::sparse) {
                 add_zeros(on, pivot, tables);
               }
               add_up(on, columns, tables, classes, job);
             });
}

/// A cell's key is its group and then its code. Those that a sparse column leaves out get `unused`,
/// which sorts last.
template <class Key, Layout Stored>
void write_keys(Backend on, View<const Column> columns, const std::int32_t* group_of, int bits,
                Key unused, View<Key, 2> keys) {
  const Index length = keys.shape[1];
  exec::for_each(on, keys.shape, [=] CUPOLA_FN(Index column, Index i) {
    const Column& own = columns.data[column];
    Key key = unused;
    if (Stored != Layout::sparse || i < own.length) {
      const Entry entry = own.entry<Stored>(i);
      if (Stored != Layout::sparse || entry.code != 0) {
        key = static_cast<Key>(group_of[entry.row]) << bits | static_cast<Key>(entry.code);
      }
    }
    keys.data[column * length + i] = key;
  });
}

/// Each run of equal keys is a cell of the table. If there are `sizes`, the columns are sparse:
/// `base` is what they would give with no entries, and each group that has some is corrected.
template <class Key>
void add_up_runs(Backend on, View<const Column> columns, View<const Key, 2> keys, int bits,
                 Key unused, const std::uint32_t* sizes, Sums base, bool by_class, CountJob job) {
  const Index length = keys.shape[1];
  const Index* n_log_n = job.n_log_n.data;
  exec::reduce_rows(
      on, keys.shape, Sums{},
      [=] CUPOLA_FN(Index column, Index i) {
        const Key* sorted = keys.data + column * length;
        const Key key = sorted[i];
        if (key == unused || (i > 0 && sorted[i - 1] == key)) {
          return Sums{};
        }
        const Index end =
            nearby_partition_point(i + 1, length, [&](Index j) { return sorted[j] == key; });
        Sums sums{n_log_n[end - i], 0, 1};
        const Key group = key >> bits;
        if (sizes != nullptr && (i == 0 || sorted[i - 1] >> bits != group)) {
          const Index group_end = nearby_partition_point(
              end, length, [&](Index j) { return sorted[j] >> bits == group; });
          const Index zeros = sizes[group] - (group_end - i);
          sums.pair += n_log_n[zeros] - n_log_n[sizes[group]];
          sums.occupied -= zeros == 0 ? 1 : 0;
        }
        return sums;
      },
      exec::Plus{},
      [=] CUPOLA_FN(Index column, const Sums& found) {
        Sums& sums = job.sums[columns[column].feature];
        if (!by_class) {
          sums = base + found;
        }
        sums.triple = base.pair + found.pair;
      });
}

Sums sums_of_groups(Backend on, View<const std::uint32_t> sizes, View<const Index> n_log_n) {
  return exec::reduce(
      on, sizes.size(), Sums{},
      [=]
      CUPOLA_FN(Index group) { return Sums{n_log_n[sizes[group]], 0, sizes[group] > 0 ? 1 : 0}; },
      exec::Plus{});
}

template <class Key>
void count_by_sorting_as(Backend on, const Kind& kind, const Groups& groups, bool by_class,
                         const CountJob& job) {
  const bool sparse = kind.layout == Layout::sparse;
  const Key unused = static_cast<Key>(groups.count) << kind.bits;
  const Sums base = sparse ? sums_of_groups(on, groups.sizes.read(on), job.n_log_n) : Sums{};
  const Index key_bytes = Index{sizeof(Key)} + exec::sort_scratch_bytes<Key>;
  Array<Key, 2> storage;
  in_batches(
      on, kind, job.buffer_bytes / 2, kind.length * key_bytes, [&](View<const Column> columns) {
        if (storage.size() == 0) {
          storage = Array<Key, 2>({columns.size(), kind.length});
        }
        const View<Key, 2> keys = storage.write(on).slice(0, columns.size());
        visit_layout(kind.layout, [&]<Layout Stored>() {
          write_keys<Key, Stored>(on, columns, groups.of_row.read(on).data, kind.bits, unused,
                                  keys);
        });
        exec::sort(on, keys, code_bits(groups.count + 1) + kind.bits);
        add_up_runs<Key>(on, columns, keys, kind.bits, unused,
                         sparse ? groups.sizes.read(on).data : nullptr, base, by_class, job);
        on.queue().synchronize();  // Or seconds of work could queue up where Ctrl-C cannot stop it.
      });
}

void count_by_sorting(Backend on, const Kind& kind, Pivot& pivot, bool by_class,
                      const CountJob& job) {
  const Groups& groups = Pivots::groups(on, pivot, by_class, kind.layout == Layout::sparse);
  if (code_bits(groups.count + 1) + kind.bits <= 32) {
    count_by_sorting_as<std::uint32_t>(on, kind, groups, by_class, job);
  } else {
    count_by_sorting_as<std::uint64_t>(on, kind, groups, by_class, job);
  }
}

}  // namespace

void count(Backend on, const Kind& kind, Pivot& pivot, const CountJob& job) {
  // Sorting a key costs about as much as clearing and reading eight cells of a table.
  const Index classes = pivot.classes->count();
  const Index most_cells =
      lesser<Index>(lesser(8 * kind.length + 64, job.buffer_bytes / 8), INT32_MAX);
  if (pivot.is_direct(classes) && kind.levels * pivot.levels * classes <= most_cells) {
    count_in_tables(on, kind, pivot, job);
    return;
  }
  count_by_sorting(on, kind, pivot, false, job);
  if (classes > 1) {
    count_by_sorting(on, kind, pivot, true, job);
  }
}

}  // namespace cupola::learn::select
