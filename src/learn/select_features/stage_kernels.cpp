// Copies dense columns of any type and stride into contiguous ones, with the rows sorted by class.

#include <cstdlib>

#include "cupola/exec/for_each.hpp"
#include "learn/select_features/encode.hpp"

namespace cupola::learn::select {
namespace {

template <class T>
CUPOLA_FN Staged<T> read(const Source& source, std::int32_t row) {
  return static_cast<Staged<T>>(static_cast<const T*>(source.data)[row * source.stride]);
}

/// For rows that are contiguous: neighbouring threads take neighbouring columns, a run each.
template <class T>
void stage_across(exec::Backend on, View<const Source> sources, View<const std::int32_t> order,
                  std::byte* staged) {
  const Index runs = order.size() / run_rows;
  const auto* row_runs = reinterpret_cast<const Run<std::int32_t>*>(order.data);
  auto* destination = reinterpret_cast<Run<Staged<T>>*>(staged);
  exec::for_each(
      on, Extent{runs, sources.size()},
      [=] CUPOLA_FN(Index run, Index column) {
        const Source source = sources.data[column];
        const Run<std::int32_t>& rows = row_runs[run];
        Run<Staged<T>> cells;
        CUPOLA_UNROLL
        for (int i = 0; i < run_rows; ++i) {
          cells.cell[i] = read<T>(source, rows.cell[i]);
        }
        destination[column * runs + run] = cells;
      },
      exec::Grain::for_cost(run_rows / 4));
}

template <class V>
struct alignas(4 * sizeof(V) < 16 ? 4 * sizeof(V) : 16) Quad {
  V cell[4];
};

/// For columns that are contiguous: neighbouring threads take neighbouring rows, four each.
template <class T>
void stage_along(exec::Backend on, View<const Source> sources, View<const std::int32_t> order,
                 std::byte* staged) {
  const Index quads = order.size() / 4;
  const auto* row_quads = reinterpret_cast<const Quad<std::int32_t>*>(order.data);
  auto* destination = reinterpret_cast<Quad<Staged<T>>*>(staged);
  exec::for_each(on, Extent{sources.size(), quads}, [=] CUPOLA_FN(Index column, Index quad) {
    const Source source = sources.data[column];
    const Quad<std::int32_t> rows = row_quads[quad];
    destination[column * quads + quad] = {
        {read<T>(source, rows.cell[0]), read<T>(source, rows.cell[1]),
         read<T>(source, rows.cell[2]), read<T>(source, rows.cell[3])}};
  });
}

}  // namespace

void stage(exec::Backend on, Batch& batch, const Array<std::int32_t>& order) {
  const Array<Source> sources(std::vector<Source>(batch.sources.begin(), batch.sources.end()));
  const bool across = sources.size() >= 8 && std::abs(batch.sources.front().stride) > 1;
  std::byte* staged = batch.staged.write(on).data;
  visit_real(batch.type, [&]<class T>(T) {
    (across ? stage_across<T> : stage_along<T>)(on, sources.read(on), order.read(on), staged);
  });
}

}  // namespace cupola::learn::select
