// Finds the levels of staged columns and packs their codes.

#include "cupola/exec/reduce.hpp"
#include "cupola/exec/sort.hpp"
#include "learn/select_features/encode.hpp"

namespace cupola::learn::select {
namespace {

using exec::Backend;
using exec::Grain;

/// Columns by runs.
template <class V>
using Cells = View<const Run<V>, 2>;

template <class V>
CUPOLA_FN V cell_at(const Cells<V>& cells, Index column, Index row) {
  return cells(column, row / run_rows).cell[row % run_rows];
}

/// Whether a sample of the column shows over half the numbers of its span. If not, as in an image
/// of 0 and 255, coding by subtraction would make the tables needlessly large.
template <class V>
CUPOLA_FN bool fills_span(const Cells<V>& cells, Index column, const Coding<V>& coding) {
  constexpr Index samples = 512;
  const Index rows = cells.shape[1] * run_rows;
  std::uint32_t seen[8] = {};
  int distinct = 0;
  for (Index row = 0; row < rows && 2 * distinct <= coding.values;
       row += divide_up(rows, samples)) {
    const V value = cell_at(cells, column, row);
    const int code = is_missing(value) ? 0 : static_cast<int>(value - coding.low);
    distinct += static_cast<int>(~seen[code / 32] >> code % 32 & 1U);
    seen[code / 32] |= 1U << code % 32;
  }
  return 2 * distinct > coding.values;
}

/// One pass over the cells, which decides the columns that can be coded by subtraction.
template <class V>
Array<Coding<V>> survey(Backend on, Cells<V> cells, Rule rule) {
  Array<Coding<V>> result(cells.shape[0]);
  const View<Coding<V>> codings = result.write(on);
  const Survey<V> empty;
  exec::reduce_rows(
      on, cells.shape, empty,
      [=] CUPOLA_FN(Index column, Index run) {
        const Run<V> values = cells(column, run);
        Survey<V> found = empty;
        CUPOLA_VECTORISE
        for (int i = 0; i < run_rows; ++i) {
          found.add(values.cell[i], rule.whole_limit);
        }
        return found;
      },
      exec::Plus{},
      [=] CUPOLA_FN(Index column, const Survey<V>& found) {
        auto coding = Coding<V>::from(found, rule, 256 - found.missing);
        if (coding.values > short_span && !fills_span(cells, column, coding)) {
          coding.decided = false;
        }
        codings[column] = coding;
      },
      Grain::for_cost(run_rows / 8));
  return result;
}

/// What `exec::sort` takes.
template <class V>
using Sortable = std::conditional_t<sizeof(V) == 1, std::uint32_t, V>;

/// Sorts the chosen columns and decides their codings, whose bounds go to `bounds`.
template <class V>
void decide(Backend on, Cells<V> cells, View<const Index> chosen, Rule rule,
            View<const Coding<V>> surveyed, View<Coding<Sortable<V>>> codings,
            View<Sortable<V>, 2> bounds) {
  using S = Sortable<V>;
  Array<S, 2> copies(bounds.shape);
  const View<S, 2> sorted = copies.write(on);
  const Index rows = sorted.shape[1];
  exec::for_each(on, sorted.shape, [=] CUPOLA_FN(Index i, Index row) {
    sorted.data[i * rows + row] = reinterpret_cast<const V*>(&cells(chosen[i], 0))[row];
  });
  exec::sort(on, sorted, 8 * sizeof(V));
  exec::for_each(
      on, chosen.size(),
      [=] CUPOLA_FN(Index i) {
        const S* values = &sorted(i, 0);
        const Index present =
            partition_point(0, rows, [&](Index rank) { return !is_missing(values[rank]); });
        Coding<S> coding;
        coding.missing = surveyed[chosen[i]].missing;
        coding.whole = surveyed[chosen[i]].whole;
        find_levels(Sorted<S>{values, present}, rule, &bounds(i, 0), coding);
        codings[i] = coding;
      },
      Grain::for_cost(rows));
}

struct BySubtraction {
  template <class V>
  CUPOLA_FN static Run<std::uint8_t> codes(const Coding<V>& coding, const Run<V>& cells) {
    return coding.subtract(cells);
  }
};

struct BySearch {
  template <class S, class V>
  CUPOLA_FN static Run<std::int32_t> codes(const Coding<S>& coding, const Run<V>& cells) {
    return coding.search(cells);
  }
};

/// Makes a shelf of the chosen columns. `codings` has one for each of them.
template <class Method, class V, class S>
Shelf shelve(Backend on, const Plan& plan, const Batch& batch, Cells<V> cells,
             const Array<Index>& chosen_columns, const Array<Coding<S>>& chosen_codings) {
  std::vector<Column> planned;
  planned.reserve(chosen_columns.size());
  const auto chosen_here = chosen_columns.read();
  const auto codings_here = chosen_codings.read();
  for (Index i = 0; i < chosen_here.size(); ++i) {
    planned.push_back(Column::dense(batch.sources[chosen_here[i]].feature, codings_here[i].levels(),
                                    plan.rows, plan.plane_levels));
  }
  Shelf shelf(std::move(planned));
  std::vector<Column> placed;
  placed.reserve(chosen_columns.size());
  shelf.place(shelf.bytes.write(on), placed);

  const Array<Column> placed_columns(placed);
  const View<const Column> columns = placed_columns.read(on);
  const View<const Index> chosen = chosen_columns.read(on);
  const View<const Coding<S>> codings = chosen_codings.read(on);
  exec::for_each(
      on, Extent{chosen.size(), plan.runs()},
      [=] CUPOLA_FN(Index i, Index run) {
        const Coding<S> coding = codings.data[i];
        const Column column = columns.data[i];
        column.store(run, Method::codes(coding, Run<V>(cells(chosen.data[i], run))));
      },
      Grain::for_cost(run_rows / 8));
  return shelf;
}

template <class S>
void report_edges(Backend on, const Batch& batch, View<const Index> chosen,
                  const Array<Coding<S>>& chosen_codings, PackedTable& packed) {
  const auto codings_here = chosen_codings.read();
  Index width = 0;
  for (Index i = 0; i < chosen.size(); ++i) {
    width = greater<Index>(width, codings_here[i].binned ? codings_here[i].values : 0);
  }
  Array<double, 2> all_edges(Extent{chosen.size(), width});
  const View<double, 2> edges = all_edges.write(on);
  const View<const Coding<S>> codings = chosen_codings.read(on);
  exec::for_each(on, edges.shape, [=] CUPOLA_FN(Index i, Index edge) {
    edges(i, edge) = reported_edge(codings[i], edge);
  });
  const View<const double, 2> found = all_edges.read();
  for (Index i = 0; i < chosen.size(); ++i) {
    if (codings_here[i].binned) {
      packed.edges[batch.sources[chosen[i]].feature].assign(&found(i, 0),
                                                            &found(i, codings_here[i].values - 1));
    }
  }
}

template <class V>
void pack_as(Backend on, const Plan& plan, const Batch& batch, const Rule& rule,
             PackedTable& packed) {
  using S = Sortable<V>;
  const Cells<V> cells(reinterpret_cast<const Run<V>*>(batch.staged.read(on).data),
                       {std::ssize(batch.sources), plan.runs()}, on.device());
  const Array<Coding<V>> surveyed = survey(on, cells, rule);

  std::vector<Index> decided;
  std::vector<Index> undecided;
  std::vector<Coding<V>> subtractions;
  decided.reserve(surveyed.size());
  subtractions.reserve(surveyed.size());
  const auto surveyed_here = surveyed.read();
  for (Index column = 0; column < surveyed.size(); ++column) {
    (surveyed_here[column].decided ? decided : undecided).push_back(column);
    if (surveyed_here[column].decided) {
      subtractions.push_back(surveyed_here[column]);
    }
  }
  if (!decided.empty()) {
    packed.add(shelve<BySubtraction>(on, plan, batch, cells, Array<Index>(decided),
                                     Array<Coding<V>>(subtractions)),
               plan);
  }

  const Array<Index> to_sort(undecided);
  const Index column_bytes =
      plan.rows * (2 * Index{sizeof(S)} + (Backend::is_gpu ? exec::sort_scratch_bytes<S> : 0));
  const Index width = greater<Index>(plan.buffer_bytes / 2 / column_bytes, 1);
  for (Index first = 0; first < to_sort.size(); first += width) {
    const Array<Index> chosen = to_sort.slice(first, lesser(width, to_sort.size() - first));
    Array<S, 2> bounds(Extent{chosen.size(), plan.rows});
    Array<Coding<S>> codings(chosen.size());
    decide(on, cells, chosen.read(on), rule, surveyed.read(on), codings.write(on),
           bounds.write(on));
    report_edges(on, batch, chosen.read(), codings, packed);
    packed.add(shelve<BySearch>(on, plan, batch, cells, chosen, codings), plan);
  }
}

}  // namespace

void pack(Backend on, const Plan& plan, const Batch& batch, const Rule& rule, PackedTable& packed) {
  visit_real(batch.type, [&]<class T>(T) { pack_as<Staged<T>>(on, plan, batch, rule, packed); });
}

}  // namespace cupola::learn::select
