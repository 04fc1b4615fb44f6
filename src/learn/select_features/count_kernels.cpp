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
  const PlaneJob job{columns,
                     planes,
                     static_cast<int>(tables.shape[1]),
                     Pivots::masks(on, pivot),
                     static_cast<int>(pivot.levels),
                     static_cast<int>(pivot.classes->count()),
                     tables.data};
  count_planes(on, job, pivot.classes->steps);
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
  const bool from_planes =
      kind.layout == Layout::planes && pivot.levels <= pivot.classes->steps.most_levels();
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

/// How many keys just before `i` equal it, once their lowest `bits` are dropped.
template <class Key>
CUPOLA_FN Index equals_before(const Key* sorted, Index i, int bits) {
  return nearby_partition_point(
      0, i, [&](Index back) { return sorted[i - 1 - back] >> bits == sorted[i] >> bits; });
}

/// Each run of equal keys is a cell of the table, and its n-th key adds T(n) - T(n - 1). If there
/// are `sizes` the columns are sparse: `base` is what they would give with no entries, and each key
/// also takes one row from the zeros of its group.
template <class Key>
void add_up_runs(Backend on, View<const Column> columns, View<const Key, 2> keys, int bits,
                 Key unused, const std::uint32_t* sizes, Sums base, bool by_class, CountJob job) {
  constexpr Index tile_keys = Backend::is_gpu ? 8 : 256;
  const Index length = keys.shape[1];
  const Index* n_log_n = job.n_log_n.data;
  exec::reduce_rows(
      on, {columns.size(), divide_up(length, tile_keys)}, Sums{},
      [=] CUPOLA_FN(Index column, Index tile) {
        const Key* sorted = keys.data + column * length;
        const Index first = tile * tile_keys;
        const Index last = lesser(length, first + tile_keys);
        Index in_cell = equals_before(sorted, first, 0);
        Index in_group = sizes != nullptr ? equals_before(sorted, first, bits) : 0;
        Key previous = sorted[first];
        Sums sums;
        for (Index i = first; i < last && sorted[i] != unused; previous = sorted[i++]) {
          // Masks, since a branch here would be mispredicted.
          in_cell = (in_cell & -Index{sorted[i] == previous}) + 1;
          sums.pair += n_log_n[in_cell] - n_log_n[in_cell - 1];
          sums.occupied += in_cell == 1 ? 1 : 0;
          if (sizes != nullptr) {
            in_group = (in_group & -Index{sorted[i] >> bits == previous >> bits}) + 1;
            const Index zeros = sizes[sorted[i] >> bits] - in_group;
            sums.pair += n_log_n[zeros] - n_log_n[zeros + 1];
            sums.occupied -= zeros == 0 ? 1 : 0;
          }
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
      },
      exec::Grain::for_cost(tile_keys));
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
  // Sorting a key costs about as much as this many cells of a table, and classes take two sorts.
  constexpr Index cells_a_key = Backend::is_gpu ? 16 : 6;
  const Index classes = pivot.classes->count();
  const Index even_cells = cells_a_key * (kind.length + 8) * (classes > 1 ? 2 : 1);
  const Index most_cells = lesser<Index>(lesser(even_cells, job.buffer_bytes / 8), INT32_MAX);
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
