#include "cupola/exec/sort.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <array>
#include <utility>
#include <vector>

namespace cupola::exec::detail {
namespace {

constexpr int digit_bits = 8;
constexpr Index chunk = Index{1} << 17;
using Digits = std::array<Index, 1 << digit_bits>;

/// Turns each chunk's counts into its first place for each digit. False if one digit has them all.
bool place_digits(std::vector<Digits>& chunks, Index count) {
  Index placed = 0;
  for (std::size_t digit = 0; digit < Digits().size(); ++digit) {
    const Index before = placed;
    for (Digits& places : chunks) {
      placed += std::exchange(places[digit], placed);
    }
    if (placed - before == count) {
      return false;
    }
  }
  return true;
}

/// A stable, parallel radix sort from the lowest digit. `values` may be null.
template <class Key, class Value>
void radix_sort(Cpu on, Key* const keys, Value* const values, Index count, int bits) {
  Array<Key> spare_keys(count);
  Array<Value> spare_values(values != nullptr ? count : 0);
  std::pair from{keys, values};
  std::pair to{spare_keys.write(on).data, spare_values.write(on).data};
  std::vector<Digits> chunks(divide_up(count, chunk));
  for (int shift = 0; shift < bits; shift += digit_bits) {
    const auto digit_of = [=](Index i) {
      return static_cast<std::uint8_t>(from.first[i] >> shift);
    };
    for_chunks(on, count, chunk, [=, &chunks](Index first, Index last) {
      Digits counts{};
      for (Index i = first; i < last; ++i) {
        ++counts[digit_of(i)];
      }
      chunks[first / chunk] = counts;
    });
    if (place_digits(chunks, count)) {
      for_chunks(on, count, chunk, [=, &chunks](Index first, Index last) {
        Digits places = chunks[first / chunk];
        for (Index i = first; i < last; ++i) {
          const Index place = places[digit_of(i)]++;
          to.first[place] = from.first[i];
          if (values != nullptr) {
            to.second[place] = from.second[i];
          }
        }
      });
      std::swap(from, to);
    }
  }
  if (from.first != keys) {
    for_chunks(on, count, chunk, [=](Index first, Index last) {
      std::copy(from.first + first, from.first + last, keys + first);
      if (values != nullptr) {
        std::copy(from.second + first, from.second + last, values + first);
      }
    });
  }
}

}  // namespace

template <class Key>
void sort_words(Cpu on, Key* keys, Extent<2> extent, int bits) {
  // On one thread the vectorised quicksort is about four times as fast, but cannot be cancelled.
  constexpr Index longest_quicksort = Index{1} << 25;
  const Index rows = extent[0];
  const Index length = extent[1];
  if (length > longest_quicksort || (length > 4 * chunk && 4 * rows < on.context().threads())) {
    for (Index row = 0; row < rows; ++row) {
      radix_sort<Key, Key>(on, keys + row * length, nullptr, length, bits);
    }
    return;
  }
  const Index rows_a_task = Grain::for_cost(length).items;
  on.context().parallel(divide_up(rows, rows_a_task), [&](Index task) {
    const hwy::Sorter quicksort;
    for (Index row = task * rows_a_task; row < lesser(rows, (task + 1) * rows_a_task); ++row) {
      quicksort(keys + row * length, length, hwy::SortAscending());
    }
  });
}

template <class Key, class Value>
void sort_words(Cpu on, Key* keys, Value* values, Index count, int bits) {
  radix_sort(on, keys, values, count, bits);
}

}  // namespace cupola::exec::detail

#include "exec/sort_instances.hpp"
