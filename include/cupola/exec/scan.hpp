#pragma once

// `combine` must be associative, with `identity` as its neutral element; it need not commute.
// Rounding repeats from run to run. `map(i)` may be called twice, always before `store(i, ...)`, so
// a scan may overwrite its input.

#include <type_traits>

#include "cupola/exec/detail/launch.hpp"

#ifdef __CUDACC__
#include "cupola/exec/detail/scan.cuh"
#endif

namespace cupola::exec {

/// Whether the total stored at `i` counts item `i` itself.
enum class Prefix { inclusive, exclusive };

#ifndef __CUDACC__
namespace detail {

template <bool Inclusive, class T, class Map, class Combine, class Store>
void run_scan(Cpu on, Index count, T identity, Map map, Combine combine, Store store) {
  constexpr Index chunk = 32768;
  Array<T> offsets(divide_up(count, chunk));
  T* before = offsets.write(on).data;
  // Nothing follows the last chunk, so its total is not needed.
  for_chunks(on, (offsets.size() - 1) * chunk, chunk, [=](Index first, Index last) {
    T total = identity;
    for (Index i = first; i < last; ++i) {
      total = combine(total, static_cast<T>(map(i)));
    }
    before[first / chunk + 1] = total;
  });
  before[0] = identity;
  for (Index part = 1; part < offsets.size(); ++part) {
    before[part] = combine(before[part - 1], before[part]);
  }
  for_chunks(on, count, chunk, [=](Index first, Index last) {
    T total = before[first / chunk];
    for (Index i = first; i < last; ++i) {
      const T next = combine(total, static_cast<T>(map(i)));
      store(i, Inclusive ? next : total);
      total = next;
    }
  });
}

}  // namespace detail
#endif

/// Calls `store(i, total)` for each `i` in [0, count), with the running total of `map`.
template <Prefix Kind = Prefix::inclusive, class T, class Map, class Combine, class Store>
void scan(Backend on, Index count, T identity, Map map, Combine combine, Store store) {
  detail::require(count >= 0, "scan", "a length of 0 or more");
  if (count > 0) {
    detail::run_scan<Kind == Prefix::inclusive>(on, count, identity, map, combine, store);
  }
}

/// Writes the running totals of `values`; by default, their running sums.
template <Prefix Kind = Prefix::inclusive, class T, class Combine = Plus>
void scan(Backend on, std::type_identity_t<View<const T>> values, View<T> totals,
          std::type_identity_t<T> identity = {}, Combine combine = {}) {
  detail::require(values.size() == totals.size(), "scan", "an output as long as its input");
  detail::require_on(on, "scan", values, totals);
  scan<Kind>(on, values.size(), identity, detail::ReadView<T>{values}, combine,
             detail::WriteView<T>{totals});
}

}  // namespace cupola::exec
