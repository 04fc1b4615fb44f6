#pragma once

#include "cupola/exec/for_each.hpp"
#include "cupola/exec/reduce.hpp"

namespace cupola::learn::lloyd {

/// Combines `map(row, column)` over some rows of a column. Loads come in batches.
template <class Total, class Map, class Combine>
struct ReduceStrand {
  Extent<2> shape;
  View<Total, 2> totals;
  Map map;
  Combine combine;

  CUPOLA_FN void operator()(Index strand, Index column) const {
    constexpr int batch = 8;
    const Index step = totals.shape[0];
    Total total{};
    Index row = strand;
    for (; row + (batch - 1) * step < shape[0]; row += batch * step) {
      CUPOLA_UNROLL
      for (int ahead = 0; ahead < batch; ++ahead) {
        total = combine(total, map(row + ahead * step, column));
      }
    }
    for (; row < shape[0]; row += step) {
      total = combine(total, map(row, column));
    }
    totals(strand, column) = total;
  }
};

/// Combines `map(row, column)` over a matrix that is stored by rows, starting from 0. A GPU's
/// threads each keep to one column, so that neighbours read neighbouring memory and none divides.
template <class Total, class Map, class Combine>
Total reduce_cells(exec::Backend on, Extent<2> shape, Map map, Combine combine) {
#ifdef __CUDACC__
  constexpr Index most_threads = 1 << 20;
  const Index strands = lesser(divide_up(shape[0], 32), divide_up(most_threads, shape[1]));
  Array<Total> totals(strands * shape[1]);
  const View<Total, 2> parts(totals.write(on).data, {strands, shape[1]});
  exec::for_each(on, parts.shape, ReduceStrand<Total, Map, Combine>{shape, parts, map, combine});
  return exec::reduce(on, totals.read(on), Total{}, combine);
#else
  const auto reduce_row = [=](Index row) {
    Total total{};
    for (Index column = 0; column < shape[1]; ++column) {
      total = combine(total, map(row, column));
    }
    return total;
  };
  return exec::reduce(on, shape[0], Total{}, reduce_row, combine, exec::Grain::for_cost(shape[1]));
#endif
}

}  // namespace cupola::learn::lloyd
