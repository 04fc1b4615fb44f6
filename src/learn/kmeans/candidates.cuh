#pragma once

// Which centres a sample's rounded scores leave in question.

#include "learn/kmeans/half_copy.cuh"

namespace cupola::learn::lloyd {

/// A superset of the candidates among one lane's centres, in a word. The low 16 bits mark places in
/// a tile. The next 8 are the bits that are set in any of the tiles' numbers, and the top 8 those
/// that are clear in any. One candidate sets exactly `lone_bits`, and more set more.
using Marks = unsigned;
constexpr int most_tiles = 256;
constexpr int lone_bits = 9;

__device__ inline Marks tile_marks(int tile) {
  return static_cast<Marks>(tile) << 16 | ~static_cast<Marks>(tile) << 24;
}

__device__ inline int marked_center(int tile, int place, int quad_lane) {
  return tile * tile_centers + place / 2 * 8 + 2 * quad_lane + place % 2;
}

/// A lane's view of one row: its lowest score so far, and the centres within the margin of that.
struct Contest {
  float margin;
  float lowest = HUGE_VALF;
  Marks marks = 0;

  /// Comparing by a saturated multiply-add, and gathering the bits by another, uses the float
  /// units, which have twice the rate of those that compare.
  __device__ void enter(const float* scores, int tile) {
    constexpr float steep = 0x1p64F;
    const float before = lowest;
#pragma unroll
    for (int eight = 0; eight < 8; ++eight) {
      lowest = fminf(lowest, fminf(scores[4 * eight], scores[4 * eight + 1]));
    }
    const float cutoff = lowest + margin;
    const float steep_cutoff = cutoff * steep;
    float bits = 0x1p23F;  // Its mantissa then counts in ones.
#pragma unroll
    for (int place = 0; place < 16; ++place) {
      const float is_near =
          __saturatef(fmaf(scores[place / 2 * 4 + place % 2], -steep, steep_cutoff));
      bits = fmaf(is_near, static_cast<float>(1 << place), bits);
    }
    const Marks places = __float_as_uint(bits) & 0xFFFF;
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

  /// Whether `center` is the only one; never if that is negative.
  __device__ bool is_only(int center) const {
    const Marks own = tile_marks(center >> 6) | 1U << ((center >> 2 & 14) | (center & 1));
    const Marks same_pair = (center & 4) != 0 ? of_lane[2] | of_lane[3] : of_lane[0] | of_lane[1];
    const Marks other_pair = (center & 4) != 0 ? of_lane[0] | of_lane[1] : of_lane[2] | of_lane[3];
    const Marks other_side = (center & 2) != 0 ? of_lane[0] | of_lane[2] : of_lane[1] | of_lane[3];
    return center >= 0 && ((same_pair ^ own) | other_pair | other_side) == 0;
  }

  /// Negative unless there is exactly one.
  __device__ int lone() const {
    const int lane = of_lane[3] != 0 ? 3 : of_lane[2] != 0 ? 2 : of_lane[1] != 0 ? 1 : 0;
    const int first = of_lane[0] != 0 ? 0 : of_lane[1] != 0 ? 1 : of_lane[2] != 0 ? 2 : 3;
    const Marks all = of_lane[0] | of_lane[1] | of_lane[2] | of_lane[3];
    return lane == first && __popc(all) == lone_bits
               ? marked_center(all >> 16 & 255, __ffs(all) - 1, lane)
               : -1;
  }

  template <class Visit>
  __device__ void for_each(int clusters, const Visit& visit) const {
    Marks waiting[4] = {of_lane[0], of_lane[1], of_lane[2], of_lane[3]};
    if ((waiting[0] | waiting[1] | waiting[2] | waiting[3]) == 0) {
      waiting[0] = waiting[1] = waiting[2] = waiting[3] = ~Marks{0};
    }
    // One flat loop, so that the teams of a warp measure their candidates together.
    int lane = -1;
    Marks marks = 0;
    unsigned places = 0;
    unsigned varied = 0;
    while (true) {
      while (places == 0) {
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
        places = marks & 0xFFFF;
      }
      const int center = marked_center((~marks >> 24) | varied, __ffs(places) - 1, lane);
      places &= places - 1;
      if (center < clusters) {
        visit(center);
      }
    }
  }
};

}  // namespace cupola::learn::lloyd
