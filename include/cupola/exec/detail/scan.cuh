#pragma once

// Integers go to CUB's single-pass scan. That groups its additions by timing, which would let
// rounding vary, so other types take three passes over fixed tiles.

#include <cub/block/block_scan.cuh>
#include <cub/device/device_scan.cuh>
#include <iterator>

#include "cupola/exec/detail/launch.hpp"

namespace cupola::exec::detail {

/// Presents `map` or `store` to CUB as an iterator.
template <class T, class Function, bool Stores>
struct CallIterator {
  struct Slot {
    Function function;
    Index position;
    CUPOLA_FN void operator=(const T& value) const { function(position, value); }
  };

  using iterator_category = std::random_access_iterator_tag;
  using value_type = T;
  using difference_type = Index;
  using pointer = void;
  using reference = std::conditional_t<Stores, Slot, T>;

  Function function;
  Index position = 0;

  CUPOLA_FN reference operator[](Index i) const {
    if constexpr (Stores) {
      return {function, position + i};
    } else {
      return static_cast<T>(function(position + i));
    }
  }
  CUPOLA_FN reference operator*() const { return (*this)[0]; }
  CUPOLA_FN CallIterator operator+(Index i) const { return {function, position + i}; }
};

template <bool Inclusive, class T, class Map, class Combine, class Store>
void scan_in_one_pass(Gpu on, Index count, T identity, Map map, Combine combine, Store store) {
  const auto run = [&](void* scratch, std::size_t& bytes, auto operation) {
    const CallIterator<T, Map, false> input{map};
    const CallIterator<T, Store, true> output{store};
    if constexpr (Inclusive) {
      return cub::DeviceScan::InclusiveScan(scratch, bytes, input, output, operation, count,
                                            stream_of(on));
    } else {
      return cub::DeviceScan::ExclusiveScan(scratch, bytes, input, output, operation, identity,
                                            count, stream_of(on));
    }
  };
  with_scratch(on, "scan", [&](void* scratch, std::size_t& bytes) {
    if constexpr (std::is_same_v<Combine, Plus>) {
      return run(scratch, bytes, ::cuda::std::plus<>{});  // CUB has a tuning for its own.
    } else {
      return run(scratch, bytes, combine);
    }
  });
}

inline constexpr int scan_items = 4;
inline constexpr Index scan_tile = scan_items * block_threads;

/// Scans one tile a block. Writes the tile's total if there are `totals`; otherwise stores the
/// items' prefixes, after the tile's `offsets` if there are those.
template <bool Inclusive, class T, class Map, class Combine, class Store>
__global__ void __launch_bounds__(block_threads)
    scan_kernel(Index count, T identity, Map map, Combine combine, Store store, const T* offsets,
                T* totals) {
  using BlockScan = cub::BlockScan<T, block_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename BlockScan::TempStorage shared;
  const Index first = Index{blockIdx.x} * scan_tile + threadIdx.x * scan_items;
  RawArray<T, scan_items> values;
  T own = identity;
#pragma unroll
  for (int item = 0; item < scan_items; ++item) {
    values[item] = first + item < count ? static_cast<T>(map(first + item)) : identity;
    own = combine(own, values[item]);
  }
  T total = identity;
  T tile_total = identity;
  BlockScan(shared).ExclusiveScan(own, total, offsets != nullptr ? offsets[blockIdx.x] : identity,
                                  combine, tile_total);
  if (totals != nullptr) {
    if (threadIdx.x == 0) {
      totals[blockIdx.x] = tile_total;
    }
    return;
  }
#pragma unroll
  for (int item = 0; item < scan_items; ++item) {
    const T next = combine(total, values[item]);
    if (first + item < count) {
      store(first + item, Inclusive ? next : total);
    }
    total = next;
  }
}

template <bool Inclusive, class T, class Map, class Combine, class Store>
void scan_in_tiles(Gpu on, Index count, T identity, Map map, Combine combine, Store store) {
  const auto kernel = scan_kernel<Inclusive, T, Map, Combine, Store>;
  const Index tiles = divide_up(count, scan_tile);
  Array<T> offsets(tiles > 1 ? tiles : 0);
  const View<T> before = offsets.write(on);
  T* const none = nullptr;
  if (tiles > 1) {
    launch(on, kernel, {tiles}, count, identity, map, combine, store, none, before.data);
    scan_in_tiles<false>(on, tiles, identity, ReadView<T>{before}, combine, WriteView<T>{before});
  }
  launch(on, kernel, {tiles}, count, identity, map, combine, store, before.data, none);
}

template <bool Inclusive, class T, class Map, class Combine, class Store>
void run_scan(Gpu on, Index count, T identity, Map map, Combine combine, Store store) {
  if constexpr (std::is_integral_v<T>) {
    scan_in_one_pass<Inclusive>(on, count, identity, map, combine, store);
  } else {
    scan_in_tiles<Inclusive>(on, count, identity, map, combine, store);
  }
}

}  // namespace cupola::exec::detail
