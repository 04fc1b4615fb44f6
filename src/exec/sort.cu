#include <bit>
#include <cub/device/device_radix_sort.cuh>

#include "cupola/exec/sort.hpp"

namespace cupola::exec::detail {
namespace {

/// An array and the spare that CUB sorts it back and forth with.
template <class T>
class Alternating {
 public:
  Alternating(Gpu on, T* own, Index count)
      : on_(on), own_(own), spare_(count), buffers_(own, spare_.write(on).data) {}

  cub::DoubleBuffer<T>& buffers() { return buffers_; }

  void bring_back() {
    if (buffers_.Current() != own_) {
      on_.queue().copy(own_, buffers_.Current(), spare_.size() * Index{sizeof(T)});
    }
  }

 private:
  Gpu on_;
  T* own_;
  Array<T> spare_;
  cub::DoubleBuffer<T> buffers_;
};

template <class Key, class Value>
void sort_pairs(Gpu on, Alternating<Key>& keys, Alternating<Value>& values, Index count, int bits) {
  with_scratch(on, "sort", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys.buffers(), values.buffers(), count,
                                           0, bits, stream_of(on));
  });
}

template <class Key>
void sort_row(Gpu on, Key* row, Index length, int bits) {
  Alternating<Key> keys(on, row, length);
  with_scratch(on, "sort", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys.buffers(), length, 0, bits,
                                          stream_of(on));
  });
  keys.bring_back();
}

/// Sorts all the keys as one, then stably by the row that each came from.
template <class Key>
void sort_rows_together(Gpu on, Key* first, Extent<2> extent, int bits) {
  const Index count = extent.size();
  Array<std::uint32_t, 2> origins(extent);
  const View<std::uint32_t, 2> origin = origins.write(on);
  for_each(on, extent,
           [=] CUPOLA_FN(Index row, Index i) { origin(row, i) = static_cast<std::uint32_t>(row); });
  Alternating<Key> keys(on, first, count);
  Alternating<std::uint32_t> rows(on, origin.data, count);
  sort_pairs(on, keys, rows, count, bits);
  sort_pairs(on, rows, keys, count, std::bit_width(static_cast<std::uint64_t>(extent[0] - 1)));
  keys.bring_back();
}

}  // namespace

template <class Key>
void sort_words(Gpu on, Key* keys, Extent<2> extent, int bits) {
  constexpr Index length_that_fills_a_gpu = Index{1} << 21;
  if (extent[0] == 1 || extent[1] >= length_that_fills_a_gpu) {
    for (Index row = 0; row < extent[0]; ++row) {
      sort_row(on, keys + row * extent[1], extent[1], bits);
    }
  } else {
    require(extent[0] <= UINT32_MAX, "sort", "fewer than 2^32 rows");
    sort_rows_together(on, keys, extent, bits);
  }
}

template <class Key, class Value>
void sort_words(Gpu on, Key* keys, Value* values, Index count, int bits) {
  Alternating<Key> sorted_keys(on, keys, count);
  Alternating<Value> moved_values(on, values, count);
  sort_pairs(on, sorted_keys, moved_values, count, bits);
  sorted_keys.bring_back();
  moved_values.bring_back();
}

}  // namespace cupola::exec::detail

#include "exec/sort_instances.hpp"
