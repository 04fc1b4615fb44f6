#pragma once

// What code shared by the CPU and the GPU needs in place of the standard library.

#include <cstdint>
#include <cstring>

/// Marks a function or a lambda that kernels may call.
#ifdef __CUDACC__
#define CUPOLA_FN __host__ __device__
#else
#define CUPOLA_FN
#endif

/// Before a short loop of fixed length. Both unroll it on a GPU, so that the arrays it indexes stay
/// in registers. On the CPU the second keeps it a loop, which is what GCC vectorises best.
#if defined(__CUDA_ARCH__)
#define CUPOLA_UNROLL _Pragma("unroll")
#define CUPOLA_VECTORISE _Pragma("unroll")
#elif defined(__CUDACC__)
#define CUPOLA_UNROLL
#define CUPOLA_VECTORISE
#else
#define CUPOLA_UNROLL _Pragma("GCC unroll 32")
#define CUPOLA_VECTORISE _Pragma("GCC unroll 1")
#endif

namespace cupola {

/// Every size, offset and stride.
using Index = std::int64_t;

template <class T>
CUPOLA_FN constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
CUPOLA_FN constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

CUPOLA_FN constexpr Index divide_up(Index count, Index size) {
  return (count + size - 1) / size;
}

CUPOLA_FN constexpr Index round_up(Index count, Index multiple) {
  return divide_up(count, multiple) * multiple;
}

template <class To, class From>
CUPOLA_FN To copy_bits(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

/// The first index in [first, last) for which `holds` is false; it must be true only before that.
template <class Predicate>
CUPOLA_FN Index partition_point(Index first, Index last, Predicate holds) {
  while (first < last) {
    const Index middle = first + (last - first) / 2;
    if (holds(middle)) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  return first;
}

/// `partition_point` in time logarithmic in the answer's distance from `first`.
template <class Predicate>
CUPOLA_FN Index nearby_partition_point(Index first, Index last, Predicate holds) {
  Index reach = 1;
  while (first + reach <= last && holds(first + reach - 1)) {
    first += reach;
    reach *= 2;
  }
  return partition_point(first, lesser(first + reach - 1, last), holds);
}

}  // namespace cupola
