#pragma once

// Keys are integers or floating-point numbers of 4 or 8 bytes, in contiguous memory. They come out
// ascending, with -0 before +0 and NaNs last.

#include <type_traits>

#include "cupola/exec/for_each.hpp"

namespace cupola::exec {
namespace detail {

template <class T>
using WordOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

// Built into the library for `uint32_t` and `uint64_t`, so that CUB's sort is compiled once.
template <class Key>
void sort_words(Cpu on, Key* keys, Extent<2> extent, int bits);
template <class Key>
void sort_words(Gpu on, Key* keys, Extent<2> extent, int bits);
template <class Key, class Value>
void sort_words(Cpu on, Key* keys, Value* values, Index count, int bits);
template <class Key, class Value>
void sort_words(Gpu on, Key* keys, Value* values, Index count, int bits);

/// Turns keys in place into unsigned words of the same order, or back.
template <class Key, bool Back>
struct Recode {
  using Word = WordOf<Key>;
  static constexpr Word sign = Word{1} << (8 * sizeof(Word) - 1);
  static constexpr Word negative_nans = (Word{1} << (sizeof(Word) == 4 ? 23 : 52)) - 1;

  Key* keys;

  CUPOLA_FN void operator()(Index i) const {
    auto word = copy_bits<Word>(keys[i]);
    if constexpr (std::is_integral_v<Key>) {
      word ^= sign;
    } else if constexpr (Back) {
      word += negative_nans;
      word = (word & sign) != 0 ? word ^ sign : ~word;
    } else {
      word = (word & sign) != 0 ? ~word : word ^ sign;
      word -= negative_nans;  // They would come first; this wraps them round to the end.
    }
    keys[i] = copy_bits<Key>(word);
  }
};

template <class Key, int Rank, class Sort>
void sort_recoded(Backend on, View<Key, Rank> keys, int bits, const Sort& sort) {
  static_assert(std::is_arithmetic_v<Key> && sizeof(Key) == sizeof(WordOf<Key>));
  constexpr int all_bits = 8 * sizeof(Key);
  require(keys.is_contiguous(), "sort", "contiguous keys");
  require(bits == all_bits || (std::is_unsigned_v<Key> && bits >= 0 && bits < all_bits), "sort",
          "all the bits of a key, or fewer of an unsigned one");
  require_on(on, "sort", keys);
  if (keys.size() <= 1 || bits == 0) {
    return;
  }
  if constexpr (std::is_signed_v<Key>) {
    for_each(on, keys.size(), Recode<Key, false>{keys.data});
  }
  sort(reinterpret_cast<WordOf<Key>*>(keys.data));
  if constexpr (std::is_signed_v<Key>) {
    for_each(on, keys.size(), Recode<Key, true>{keys.data});
  }
}

}  // namespace detail

/// The most scratch memory that a sort takes for each key, in bytes.
template <class Key>
inline constexpr Index sort_scratch_bytes = sizeof(Key) + 10;

/// Sorts each row. A caller whose unsigned keys are all below 2^bits saves time by saying so.
template <class Key>
void sort(Backend on, View<Key, 2> keys, int bits = 8 * sizeof(Key)) {
  detail::sort_recoded(on, keys, bits, [&](detail::WordOf<Key>* words) {
    detail::sort_words(on, words, keys.shape, bits);
  });
}

template <class Key>
void sort(Backend on, View<Key> keys, int bits = 8 * sizeof(Key)) {
  sort(on, View<Key, 2>(keys.data, {1, keys.size()}, {0, keys.strides[0]}, keys.device), bits);
}

/// Sorts the keys and moves values of 4 or 8 bytes with them. Equal keys keep their order.
template <class Key, class Value>
void sort(Backend on, View<Key> keys, View<Value> values, int bits = 8 * sizeof(Key)) {
  using Word = detail::WordOf<Value>;
  static_assert(sizeof(Value) == sizeof(Word) && alignof(Value) == alignof(Word));
  detail::require(values.size() == keys.size() && values.is_contiguous(), "sort",
                  "contiguous values, one for each key");
  detail::require_on(on, "sort", values);
  detail::sort_recoded(on, keys, bits, [&](detail::WordOf<Key>* words) {
    detail::sort_words(on, words, reinterpret_cast<Word*>(values.data), keys.size(), bits);
  });
}

}  // namespace cupola::exec
