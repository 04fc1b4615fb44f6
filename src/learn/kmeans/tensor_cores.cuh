#pragma once

// A warp's product of 32 samples with a tile of 64 centres, in half precision with float sums.

#include "cupola/core/portable.hpp"

namespace cupola::learn::lloyd {

constexpr int warp_rows = 32;
constexpr int tile_centers = 64;
constexpr int step_columns = 16;

/// Lane 4 g + q holds columns 4 q to 4 q + 3 of rows 4 g to 4 g + 3, two rows in each half.
struct PointStep {
  uint4 halves[2];
};

/// Some columns of a tile, as the tensor cores read them from shared memory.
template <int Steps>
struct Slice {
  /// Negated. By step, eight centres, pair of a lane's columns, centre and lane of the quad.
  /// Centre 16 q + 2 j + e of the tile is centre 2 q + e of eight j.
  unsigned pairs[Steps][8][2][8][4];
  /// The two of each lane of a quad, twice over as a product's sums begin.
  float4 biases[8][4];
};

/// Of one half h of the rows. Lane 4 g + q has, at 4 j + 2 u + e, the score of row 4 g + 2 h + u
/// and centre 16 q + 2 j + e.
using Scores = float[32];

template <int Steps>
__device__ void start_scores(Scores& sums, const Slice<Steps>& slice) {
#pragma unroll
  for (int eight = 0; eight < 8; ++eight) {
    const float4 bias = slice.biases[eight][threadIdx.x % 4];
    sums[4 * eight] = bias.x;
    sums[4 * eight + 1] = bias.y;
    sums[4 * eight + 2] = bias.z;
    sums[4 * eight + 3] = bias.w;
  }
}

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// A lane's part of one step of a slice.
struct CenterStep {
  unsigned pairs[8][2];

  template <int Steps>
  __device__ void load(const Slice<Steps>& slice, int step) {
#pragma unroll
    for (int first = 0; first < 8; first += 2) {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                   : "=r"(pairs[first][0]), "=r"(pairs[first][1]), "=r"(pairs[first + 1][0]),
                     "=r"(pairs[first + 1][1])
                   : "r"(shared_address(slice.pairs[step][first]) + threadIdx.x % 32 * 16)
                   : "memory");
    }
  }

  __device__ void multiply(Scores& scores, uint4 rows) const {
#if __CUDA_ARCH__ >= 800
#pragma unroll
    for (int eight = 0; eight < 8; ++eight) {
      float* sums = scores + 4 * eight;
      asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, "
          "{%8,%9}, {%0,%1,%2,%3};"
          : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
          : "r"(rows.x), "r"(rows.y), "r"(rows.z), "r"(rows.w), "r"(pairs[eight][0]),
            "r"(pairs[eight][1]));
    }
#endif
  }
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

#define CUPOLA_FOUR(at) "+f"(sums[at]), "+f"(sums[at + 1]), "+f"(sums[at + 2]), "+f"(sums[at + 3])
#define CUPOLA_SUMS                                                                 \
  CUPOLA_FOUR(0), CUPOLA_FOUR(4), CUPOLA_FOUR(8), CUPOLA_FOUR(12), CUPOLA_FOUR(16), \
      CUPOLA_FOUR(20), CUPOLA_FOUR(24), CUPOLA_FOUR(28)

/// Keeps the compiler from moving a use of the sums across this point.
__device__ inline void pin(Scores& sums) {
  asm volatile("" : CUPOLA_SUMS::"memory");
}

/// Four warps call this together.
template <int Steps>
__device__ void multiply_by_warpgroup(Scores (&scores)[2], const PointStep (&points)[Steps],
                                      const Slice<Steps>& slice) {
  // In units of 16 bytes: the address, then the strides between pairs and between eights.
  const std::uint64_t layout = shared_address(slice.pairs) / 16 | 8ULL << 16 | 16ULL << 32;
  pin(scores[0]);
  pin(scores[1]);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
  for (int step = 0; step < Steps; ++step) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      Scores& sums = scores[half];
      const uint4 rows = points[step].halves[half];
      asm volatile(
          "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "
          "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,"
          "%24,%25,%26,%27,%28,%29,%30,%31}, {%32,%33,%34,%35}, %36, 1, 1, 1, 0;"
          : CUPOLA_SUMS
          : "r"(rows.x), "r"(rows.y), "r"(rows.z), "r"(rows.w),
            "l"(layout + step * sizeof(slice.pairs[0]) / 16));
    }
  }
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  pin(scores[0]);
  pin(scores[1]);
}

#undef CUPOLA_SUMS
#undef CUPOLA_FOUR
#endif

/// Whether rows of this many steps are long enough for Hopper's products by four warps to pay.
template <int Steps>
constexpr bool is_wide = Steps >= 4;

/// Adds the products of some columns to the scores.
template <int Steps>
__device__ void multiply(Scores (&scores)[2], const PointStep (&points)[Steps],
                         const Slice<Steps>& slice) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  if constexpr (is_wide<Steps>) {
    multiply_by_warpgroup(scores, points, slice);
  } else
#endif
  {
#pragma unroll
    for (int step = 0; step < Steps; ++step) {
      CenterStep centers;
      centers.load(slice, step);
      centers.multiply(scores[0], points[step].halves[0]);
      centers.multiply(scores[1], points[step].halves[1]);
    }
  }
}

/// Hands a block the slices in turn and over again. If they do not all fit its shared memory, one
/// stage of them arrives there while the other is used.
template <int Steps>
class SliceRing {
 public:
  __device__ SliceRing(const Slice<Steps>* source, int count, int stage_slices, void* shared)
      : source_(source),
        shared_(static_cast<Slice<Steps>*>(shared)),
        count_(count),
        stage_slices_(stage_slices) {
    fetch();
    if (count_ <= stage_slices_) {
      wait();
    }
  }

  __device__ ~SliceRing() { wait(); }

  __device__ const Slice<Steps>& next() {
    if (left_ == 0) {
      current_ = shared_ + stage_ * stage_slices_;
      left_ = arriving_;
      if (count_ > stage_slices_) {
        wait();
        stage_ = 1 - stage_;
        fetch();
      }
    }
    --left_;
    return *current_++;
  }

 private:
  __device__ void fetch() {
    arriving_ = lesser(stage_slices_, count_ - fetched_);
#if __CUDA_ARCH__ >= 800
    const auto* from = reinterpret_cast<const char*>(source_ + fetched_);
    const unsigned to = shared_address(shared_ + stage_ * stage_slices_);
    const unsigned bytes = arriving_ * sizeof(Slice<Steps>);
    for (unsigned byte = 16 * threadIdx.x; byte < bytes; byte += 16 * blockDim.x) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to + byte), "l"(from + byte)
                   : "memory");
    }
#endif
    fetched_ = fetched_ + arriving_ == count_ ? 0 : fetched_ + arriving_;
  }

  __device__ static void wait() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
    __syncthreads();
  }

  const Slice<Steps>* source_;
  Slice<Steps>* shared_;
  const Slice<Steps>* current_ = nullptr;
  int count_;
  int stage_slices_;
  int stage_ = 0;
  int fetched_ = 0;
  int arriving_ = 0;
  int left_ = 0;
};

}  // namespace cupola::learn::lloyd
