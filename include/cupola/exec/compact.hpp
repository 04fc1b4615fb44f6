#pragma once

#include "cupola/exec/scan.hpp"

namespace cupola::exec {
namespace detail {

template <class Keep>
struct CountKept {
  Keep keep;
  CUPOLA_FN Index operator()(Index i) const { return keep(i) ? 1 : 0; }
};

template <class Keep, class Store>
struct StoreKept {
  Keep keep;
  Store store;
  Index last;
  Index* count;

  CUPOLA_FN void operator()(Index i, Index kept_so_far) const {
    if (keep(i)) {
      store(kept_so_far - 1, i);
    }
    if (i == last) {
      *count = kept_so_far;
    }
  }
};

}  // namespace detail

/// Calls `store(position, i)` for each `i` in [0, count) that `keep(i)` accepts, where `position`
/// counts the accepted before it, and returns their number. `keep` is called more than once, so
/// `store` must not change what it reads.
template <class Keep, class Store>
Index compact(Backend on, Index count, Keep keep, Store store) {
  Array<Index> kept(1);
  scan(on, count, Index{0}, detail::CountKept<Keep>{keep}, Plus{},
       detail::StoreKept<Keep, Store>{keep, store, count - 1, kept.write(on).data});
  return count == 0 ? 0 : kept.read()[0];
}

}  // namespace cupola::exec
