#pragma once

#include <cmath>

#include "cupola/core/portable.hpp"

namespace cupola {

/// Counter-based random numbers: Philox4x32-10 (Salmon, Moraes, Dror and Shaw 2011). A draw
/// depends only on the seed, the stream and its index, so any thread or device may make any draw.
class Random {
 public:
  struct Bits {
    std::uint32_t word[4];
  };

  /// Streams of one seed are independent.
  CUPOLA_FN explicit Random(std::uint64_t seed, std::uint64_t stream = 0)
      : seed_(seed), stream_(stream) {}

  CUPOLA_FN Bits bits(std::uint64_t index) const {
    Bits state{{low(index), high(index), low(stream_), high(stream_)}};
    std::uint32_t key0 = low(seed_);
    std::uint32_t key1 = high(seed_);
    CUPOLA_UNROLL
    for (int round = 0; round < 10; ++round) {
      const std::uint64_t first = std::uint64_t{0xD2511F53} * state.word[0];
      const std::uint64_t second = std::uint64_t{0xCD9E8D57} * state.word[2];
      state = {{high(second) ^ state.word[1] ^ key0, low(second),
                high(first) ^ state.word[3] ^ key1, low(first)}};
      key0 += 0x9E3779B9;
      key1 += 0xBB67AE85;
    }
    return state;
  }

  /// In [0, 1).
  CUPOLA_FN double uniform(std::uint64_t index) const {
    const Bits drawn = bits(index);
    return fraction(drawn.word[0], drawn.word[1]);
  }

  /// In [0, count), biased by at most count / 2^64.
  CUPOLA_FN std::uint64_t below(std::uint64_t index, std::uint64_t count) const {
    const Bits drawn = bits(index);
    return join(drawn.word[0], drawn.word[1]) % count;
  }

  /// Standard normal, by the Box-Muller transform.
  CUPOLA_FN double normal(std::uint64_t index) const {
    constexpr double turn = 6.283185307179586;
    const Bits drawn = bits(index);
    const double radius = sqrt(-2 * log(1 - fraction(drawn.word[0], drawn.word[1])));
    return radius * cos(turn * fraction(drawn.word[2], drawn.word[3]));
  }

 private:
  CUPOLA_FN static std::uint32_t low(std::uint64_t value) {
    return static_cast<std::uint32_t>(value);
  }
  CUPOLA_FN static std::uint32_t high(std::uint64_t value) { return low(value >> 32); }
  CUPOLA_FN static std::uint64_t join(std::uint32_t upper, std::uint32_t lower) {
    return std::uint64_t{upper} << 32 | lower;
  }
  CUPOLA_FN static double fraction(std::uint32_t upper, std::uint32_t lower) {
    return static_cast<double>(join(upper, lower) >> 11) * 0x1p-53;
  }

  std::uint64_t seed_;
  std::uint64_t stream_;
};

}  // namespace cupola
