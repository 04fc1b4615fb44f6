#pragma once

// `combine` must be associative and commutative, with `identity` as its neutral element. The order
// of its calls depends only on the length and the back end, so rounding repeats from run to run.
// `map` is called exactly once for each item.

#include <type_traits>

#include "cupola/exec/detail/launch.hpp"

namespace cupola::exec {
namespace detail {

/// A row is cut into `splits` runs of `span` items, and each run is reduced apart.
struct RowSplit {
  Index rows;
  Index length;
  Index span;
  Index splits;

  RowSplit(Extent<2> extent, Index least_span)
      : rows(extent[0]),
        length(extent[1]),
        span(round_up(greater<Index>(divide_up(length, most_splits), 1), least_span)),
        splits(greater<Index>(divide_up(length, span), 1)) {}

  static constexpr Index most_splits = 8192;
};

template <class T>
struct ReadPartial {
  View<const T, 2> partials;
  CUPOLA_FN T operator()(Index row, Index split) const { return partials(row, split); }
};

/// Keeps a run's total for a second pass if there are `partials`, and else stores it as its row's.
template <class T, class Store>
struct StoreRun {
  T* partials;
  Store store;

  CUPOLA_FN void operator()(Index run, const T& total) const {
    if (partials != nullptr) {
      partials[run] = total;
    } else {
      store(run, total);
    }
  }
};

template <class Map>
struct OneRow {
  Map map;
  CUPOLA_FN auto operator()(Index /*row*/, Index i) const { return map(i); }
};

#ifdef __CUDACC__

/// `lanes` neighbouring threads share a run. Each keeps a batch of loads in flight, which is what
/// brings a plain sum to the memory's speed; a tree in shared memory then joins the lanes.
template <class T, class Map, class Combine, class Store>
__global__ void __launch_bounds__(block_threads)
    reduce_kernel(RowSplit split, int lanes, T identity, Map map, Combine combine, Store store) {
  constexpr int batch = sizeof(T) <= 4 ? 16 : sizeof(T) <= 8 ? 8 : 2;
  __shared__ RawArray<T, block_threads> totals;
  const int lane = threadIdx.x & (lanes - 1);
  const Index run = Index{blockIdx.x} * (block_threads / lanes) + threadIdx.x / lanes;
  const bool active = run < split.rows * split.splits;
  T total = identity;
  if (active) {
    const Index row = split.splits == 1 ? run : run / split.splits;
    const Index first = (run - row * split.splits) * split.span;
    const Index last = lesser(split.length, first + split.span);
    Index i = first + lane;
    if (lanes == block_threads) {
      for (; i + (batch - 1) * block_threads < last; i += batch * block_threads) {
        RawArray<T, batch> values;
#pragma unroll
        for (int item = 0; item < batch; ++item) {
          values[item] = map(row, i + item * block_threads);
        }
#pragma unroll
        for (int item = 0; item < batch; ++item) {
          total = combine(total, values[item]);
        }
      }
    }
    for (; i < last; i += lanes) {
      total = combine(total, static_cast<T>(map(row, i)));
    }
  }
  for (int half = lanes / 2; half > 0; half /= 2) {
    if (lane >= half && lane < 2 * half) {
      totals[threadIdx.x] = total;
    }
    __syncthreads();
    if (lane < half) {
      total = combine(total, totals[threadIdx.x + half]);
    }
  }
  if (active && lane == 0) {
    store(run, total);
  }
}

inline Index least_span(Gpu /*on*/, Grain /*grain*/) {
  return 16 * block_threads;
}

template <class T, class Map, class Combine, class Store>
void reduce_runs(Gpu on, RowSplit split, T identity, Map map, Combine combine, Store store,
                 Grain /*grain*/) {
  int lanes = 1;
  while (lanes < block_threads && 8 * lanes < split.length) {
    lanes *= 2;
  }
  launch(on, reduce_kernel<T, Map, Combine, Store>,
         {divide_up(split.rows * split.splits, block_threads / lanes)}, split, lanes, identity, map,
         combine, store);
}

#else

inline Index least_span(Cpu /*on*/, Grain grain) {
  return greater<Index>(grain.items, 1);
}

template <class T, class Map, class Combine>
T reduce_run(Index row, Index first, Index last, T identity, const Map& map,
             const Combine& combine) {
  T total = identity;
  if constexpr (std::is_floating_point_v<T>) {
    // The compiler may not reorder these, so they get lanes of their own to vectorise across.
    constexpr int lanes = 128 / sizeof(T);
    if (last - first >= 2 * lanes) {
      T partial[lanes];
      std::fill_n(partial, lanes, identity);
      for (; first + lanes <= last; first += lanes) {
        CUPOLA_VECTORISE
        for (int lane = 0; lane < lanes; ++lane) {
          partial[lane] = combine(partial[lane], static_cast<T>(map(row, first + lane)));
        }
      }
      for (const T value : partial) {
        total = combine(total, value);
      }
    }
  }
  for (; first < last; ++first) {
    total = combine(total, static_cast<T>(map(row, first)));
  }
  return total;
}

template <class T, class Map, class Combine, class Store>
void reduce_runs(Cpu on, RowSplit split, T identity, Map map, Combine combine, Store store,
                 Grain grain) {
  const Index chunk = divide_up(grain.items, greater<Index>(lesser(split.span, split.length), 1));
  for_chunks(on, split.rows * split.splits, chunk, [=](Index first_run, Index last_run) {
    for (Index run = first_run; run < last_run; ++run) {
      const Index row = split.splits == 1 ? run : run / split.splits;
      const Index first = (run - row * split.splits) * split.span;
      const Index last = lesser(split.length, first + split.span);
      store(run, reduce_run(row, first, last, identity, map, combine));
    }
  });
}

#endif

}  // namespace detail

/// For each row of `extent`, combines `map(row, i)` over the row and calls `store(row, total)`.
template <class T, class Map, class Combine, class Store>
void reduce_rows(Backend on, Extent<2> extent, T identity, Map map, Combine combine, Store store,
                 Grain grain = {}) {
  detail::require(extent[0] >= 0 && extent[1] >= 0, "reduce", "lengths of 0 or more");
  const detail::RowSplit split(extent, detail::least_span(on, grain));
  Array<T, 2> partials(Extent{split.rows, split.splits > 1 ? split.splits : 0});
  detail::reduce_runs(on, split, identity, map, combine,
                      detail::StoreRun<T, Store>{partials.write(on).data, store}, grain);
  if (split.splits > 1) {
    detail::reduce_runs(on, {partials.shape(), split.splits}, identity,
                        detail::ReadPartial<T>{partials.read(on)}, combine, store, Grain{});
  }
}

/// Combines `map(i)` over [0, count) into `result[0]`, without waiting for a GPU.
template <class T, class Map, class Combine>
void reduce_to(Backend on, View<T> result, Index count, std::type_identity_t<T> identity, Map map,
               Combine combine, Grain grain = {}) {
  detail::require(result.size() == 1, "reduce_to", "a result of one element");
  detail::require_on(on, "reduce_to", result);
  reduce_rows(on, {1, count}, identity, detail::OneRow<Map>{map}, combine,
              detail::WriteView<T>{result}, grain);
}

/// Combines `map(i)` over [0, count): a map-reduce.
template <class T, class Map, class Combine>
T reduce(Backend on, Index count, T identity, Map map, Combine combine, Grain grain = {}) {
  Array<T> result(1);
  reduce_to(on, result.write(on), count, identity, map, combine, grain);
  return result.read()[0];
}

/// Combines the values; by default, their sum.
template <class T, class Combine = Plus>
std::remove_const_t<T> reduce(Backend on, View<T> values, std::remove_const_t<T> identity = {},
                              Combine combine = {}) {
  detail::require_on(on, "reduce", values);
  return reduce(on, values.size(), identity, detail::ReadView<std::remove_const_t<T>>{values},
                combine);
}

}  // namespace cupola::exec
