#pragma once

#include <utility>

#include "cupola/exec/detail/launch.hpp"

namespace cupola::exec {
namespace detail {

/// The position of the `flat`-th item, with the last axis fastest.
template <class Integer, int Rank>
CUPOLA_FN Extent<Rank> position_of(Integer flat, const Extent<Rank>& extent) {
  Extent<Rank> position;
  CUPOLA_UNROLL
  for (int axis = Rank - 1; axis > 0; --axis) {
    const auto length = static_cast<Integer>(extent[axis]);
    position.along[axis] = static_cast<Index>(flat % length);
    flat /= length;
  }
  position.along[0] = static_cast<Index>(flat);
  return position;
}

template <class Body, int Rank, int... Axes>
CUPOLA_FN void call_at(const Body& body, const Extent<Rank>& position,
                       std::integer_sequence<int, Axes...> /*unused*/) {
  body(position[Axes]...);
}

#ifdef __CUDACC__

template <int Rank, class Body>
__global__ void __launch_bounds__(block_threads)
    for_each_kernel(Extent<Rank> extent, Index count, Body body) {
  const Index flat = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (flat < count) {
    // Division in 64 bits takes several times as long.
    const Extent<Rank> position = count <= UINT32_MAX
                                      ? position_of(static_cast<std::uint32_t>(flat), extent)
                                      : position_of(flat, extent);
    call_at(body, position, std::make_integer_sequence<int, Rank>{});
  }
}

#endif

}  // namespace detail

/// Calls `body(i, j, ...)` once for each position in `extent`, in any order. Neighbours along the
/// last axis run together, so memory that follows that axis is read fastest.
template <int Rank, class Body>
void for_each(Backend on, Extent<Rank> extent, Body body, Grain grain = {}) {
  for (const Index length : extent.along) {
    detail::require(length >= 0, "for_each", "lengths of 0 or more");
  }
  const Index count = extent.size();
#ifdef __CUDACC__
  // Few items of much work are spread over more multiprocessors.
  const int threads = count < 16384 && grain.items < Grain{}.items ? 32 : detail::block_threads;
  detail::launch(on, detail::for_each_kernel<Rank, Body>, {divide_up(count, threads), threads},
                 extent, count, body);
#else
  detail::for_chunks(on, count, grain.items, [=](Index first, Index last) {
    while (first < last) {
      Extent<Rank> position = detail::position_of(first, extent);
      const Index begin = position[Rank - 1];
      const Index end = lesser(extent[Rank - 1], begin + last - first);
      for (Index i = begin; i < end; ++i) {
        position.along[Rank - 1] = i;
        detail::call_at(body, position, std::make_integer_sequence<int, Rank>{});
      }
      first += end - begin;
    }
  });
#endif
}

/// Calls `body(i)` once for each `i` in [0, count), in any order.
template <class Body>
void for_each(Backend on, Index count, Body body, Grain grain = {}) {
  for_each(on, Extent<1>{count}, body, grain);
}

}  // namespace cupola::exec
