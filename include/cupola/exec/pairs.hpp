#pragma once

#include "cupola/exec/for_each.hpp"
#include "cupola/exec/reduce.hpp"

namespace cupola::exec {
namespace detail {

template <class A, class B, class Body>
struct Pair {
  View<A> first;
  View<B> second;
  Body body;

  CUPOLA_FN auto operator()(Index i, Index j) const { return body(first[i], second[j]); }
};

template <class T, class Map>
struct StorePair {
  View<T, 2> output;
  Map map;

  CUPOLA_FN void operator()(Index i, Index j) const { output(i, j) = map(i, j); }
};

#ifdef __CUDACC__

/// A thread holds one element of `first`, and its block passes `second` through shared memory.
template <class A, class B, class Body, class T, class Combine>
__global__ void __launch_bounds__(block_threads)
    pairs_kernel(Pair<A, B, Body> pair, View<T> output, T identity, Combine combine) {
  __shared__ RawArray<std::remove_const_t<B>, block_threads> tile;
  const Index i = Index{blockIdx.x} * block_threads + threadIdx.x;
  const A own = pair.first[lesser(i, pair.first.size() - 1)];
  T total = identity;
  for (Index first = 0; first < pair.second.size(); first += block_threads) {
    const int count = static_cast<int>(lesser<Index>(block_threads, pair.second.size() - first));
    __syncthreads();
    if (static_cast<int>(threadIdx.x) < count) {
      tile[threadIdx.x] = pair.second[first + threadIdx.x];
    }
    __syncthreads();
    T part = identity;  // Totals by tile round less than one long sum.
#pragma unroll 8
    for (int j = 0; j < count; ++j) {
      part = combine(part, static_cast<T>(pair.body(own, tile[j])));
    }
    total = combine(total, part);
  }
  if (i < pair.first.size()) {
    output[i] = total;
  }
}

#endif

template <class A, class B, class Body, class T, class Combine>
void reduce_pair_rows(Backend on, Pair<A, B, Body> pair, View<T> output, T identity,
                      Combine combine) {
#ifdef __CUDACC__
  constexpr Index rows_to_fill_a_gpu = 16384;
  if (output.size() >= rows_to_fill_a_gpu) {
    launch(on, pairs_kernel<A, B, Body, T, Combine>, {divide_up(output.size(), block_threads)},
           pair, output, identity, combine);
    return;
  }
#endif
  reduce_rows(on, {output.size(), pair.second.size()}, identity, pair, combine,
              WriteView<T>{output});
}

}  // namespace detail

/// Sets `output(i, j)` to `body(first[i], second[j])`.
template <class A, class B, class T, class Body>
void pairs(Backend on, View<A> first, View<B> second, View<T, 2> output, Body body) {
  detail::require(output.shape == Extent{first.size(), second.size()}, "pairs",
                  "an output with a row for each of the first and a column for each of the second");
  detail::require_on(on, "pairs", first, second, output);
  using Map = detail::Pair<A, B, Body>;
  for_each(on, output.shape, detail::StorePair<T, Map>{output, {first, second, body}});
}

/// Sets `output[i]` to `body(first[i], second[j])` combined over `j`, as `reduce` would.
template <class A, class B, class T, class Body, class Combine = Plus>
void reduce_pairs(Backend on, View<A> first, View<B> second, View<T> output, Body body,
                  std::type_identity_t<T> identity = {}, Combine combine = {}) {
  detail::require(output.size() == first.size(), "reduce_pairs", "an output as long as the first");
  detail::require_on(on, "reduce_pairs", first, second, output);
#ifdef __CUDACC__
  // A launch cannot be cancelled, so each is a fraction of a second.
  constexpr Index launch_pairs = Index{1} << 37;
  const Index slice = round_up(divide_up(launch_pairs, second.size() + 1), detail::block_threads);
  for (Index begin = 0; begin < first.size(); begin += slice) {
    if (begin > 0) {
      on.queue().synchronize();
    }
    const Index count = lesser(slice, first.size() - begin);
    detail::reduce_pair_rows(on, detail::Pair<A, B, Body>{first.slice(begin, count), second, body},
                             output.slice(begin, count), identity, combine);
  }
#else
  detail::reduce_pair_rows(on, detail::Pair<A, B, Body>{first, second, body}, output, identity,
                           combine);
#endif
}

}  // namespace cupola::exec
