#pragma once

// Which centres a sample's rounded scores leave in question.

#include "learn/kmeans/half_copy.cuh"

namespace cupola::learn::lloyd {

/// A superset of the candidates among one lane's centres, in a word. The low 16 bits mark places in
/// a tile. The next 8 are the bits that are set in any of the tiles' numbers, and the top 8 those
/// that are clear in any.
using Marks = unsigned;
constexpr int most_tiles = 256;

__device__ inline Marks tile_marks(int tile) {
  return static_cast<Marks>(tile) << 16 | ~static_cast<Marks>(tile) << 24;
}

__device__ inline int marked_center(int tile, int place, int quad_lane) {
  return tile * tile_centers + 16 * quad_lane + place;
}

/// The score at one of a lane's 16 places in a row of a tile.
__device__ inline float score_at(const float* row, int place) {
  return row[place / 2 * 4 + place % 2];
}

/// The low 16 bits say which places score below the cutoff. Comparing by a saturated multiply-add,
/// and gathering the bits by another, uses the units that have twice the rate of those that
/// compare.
__device__ inline unsigned places_below(const float* row, float cutoff) {
  constexpr float steep = 0x1p64F;
  const float steep_cutoff = cutoff * steep;
  float bits = 0x1p23F;  // Its mantissa then counts in ones.
#pragma unroll
  for (int place = 0; place < 16; ++place) {
    const float is_below = __saturatef(fmaf(score_at(row, place), -steep, steep_cutoff));
    bits = fmaf(is_below, static_cast<float>(1 << place), bits);
  }
  return __float_as_uint(bits);
}

/// The quad's lowest score if any is negative, and otherwise its highest. As integers, three can be
/// compared at once.
__device__ inline float lowest_negative(const float* row) {
  unsigned bits = 0;
#pragma unroll
  for (int place = 0; place < 16; place += 2) {
    bits = __vimax3_u32(bits, __float_as_uint(score_at(row, place)),
                        __float_as_uint(score_at(row, place + 1)));
  }
  bits = max(bits, __shfl_xor_sync(all_lanes, bits, 1));
  return __uint_as_float(max(bits, __shfl_xor_sync(all_lanes, bits, 2)));
}

/// A lane's view of one row: its lowest score so far, and the centres within the margin of that.
struct Contest {
  float margin;
  float lowest = HUGE_VALF;
  Marks marks = 0;

  __device__ void enter(const float* row, int tile) {
    const float before = lowest;
#pragma unroll
    for (int place = 0; place < 16; place += 2) {
      lowest = fminf(lowest, fminf(score_at(row, place), score_at(row, place + 1)));
    }
    const float cutoff = lowest + margin;
    const Marks places = places_below(row, cutoff) & 0xFFFF;
    marks = (before < cutoff ? marks : 0) | (places != 0 ? places | tile_marks(tile) : 0);
  }

  /// Drops the lane's marks if another lane of the quad has a much lower score.
  __device__ Marks finish() const {
    float least = fminf(lowest, __shfl_xor_sync(all_lanes, lowest, 1));
    least = fminf(least, __shfl_xor_sync(all_lanes, least, 2));
    return lowest < least + margin ? marks : 0;
  }
};

/// A sample's marks from each lane of its quad. If there are none, every centre is a candidate.
struct alignas(16) Candidates {
  Marks of_lane[4];

  /// From a bit for each centre of the first tile.
  __device__ static Candidates of_first_tile(uint2 bits) {
    const Marks tile = tile_marks(0);
    return {{__byte_perm(bits.x, tile, 0x7610), __byte_perm(bits.x, tile, 0x7632),
             __byte_perm(bits.y, tile, 0x7610), __byte_perm(bits.y, tile, 0x7632)}};
  }

  /// A bit for each place of a tile.
  __device__ std::uint64_t places() const {
    return copy_bits<std::uint64_t>(uint2{__byte_perm(of_lane[0], of_lane[1], 0x5410),
                                          __byte_perm(of_lane[2], of_lane[3], 0x5410)});
  }

  /// Negative unless there is exactly one.
  __device__ int lone() const {
    const Marks tiles = (of_lane[0] | of_lane[1] | of_lane[2] | of_lane[3]) >> 16;
    const bool is_lone = __popcll(places()) == 1 && (tiles & tiles >> 8) == 0;
    return is_lone ? static_cast<int>(tiles & 255) * tile_centers + __ffsll(places()) - 1 : -1;
  }

  template <class Visit>
  __device__ void for_each(int clusters, const Visit& visit) const {
    Marks waiting[4] = {of_lane[0], of_lane[1], of_lane[2], of_lane[3]};
    if (places() == 0) {
      waiting[0] = waiting[1] = waiting[2] = waiting[3] = ~Marks{0};
    }
    // One flat loop, so that the teams of a warp measure their candidates together.
    int lane = -1;
    Marks marks = 0;
    unsigned left = 0;
    unsigned varied = 0;
    while (true) {
      while (left == 0) {
        const unsigned open = marks >> 16 & marks >> 24;
        varied = (varied - open) & open;
        if (varied == 0) {
          if (++lane == 4) {
            return;
          }
          marks = lane == 0   ? waiting[0]
                  : lane == 1 ? waiting[1]
                  : lane == 2 ? waiting[2]
                              : waiting[3];
        }
        left = marks & 0xFFFF;
      }
      const int center = marked_center((~marks >> 24) | varied, __ffs(left) - 1, lane);
      left &= left - 1;
      if (center < clusters) {
        visit(center);
      }
    }
  }
};

}  // namespace cupola::learn::lloyd
