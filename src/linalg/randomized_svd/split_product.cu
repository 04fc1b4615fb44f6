// A large float32 matrix times a thin one, on half-precision tensor cores. Each number is split
// into a high and a low half, and three products of those keep 22 bits (Ootomo and Yokota 2022).
//
// A warp makes 32 rows by 64 columns, 32 terms at a stage. The large matrix goes straight to
// registers, a stage ahead: a thread holds four rows by two runs of four terms, which are 16-byte
// loads in either memory order. The thin one is split beforehand into the same order of terms, and
// passes through shared memory. Tensor cores truncate their sums, so stages are added outside them.
//
// Memory bounds it up to 64 columns, and the tensor cores beyond.

#include <cuda_fp16.h>
#include <cuda_pipeline_primitives.h>

#include "cupola/core/system.hpp"
#include "cupola/core/tuning.hpp"
#include "cupola/exec/for_each.hpp"
#include "linalg/randomized_svd/math.hpp"
#include "linalg/randomized_svd/split_product.hpp"
#include "linalg/views.hpp"

namespace cupola::linalg::svd {
namespace {

constexpr int block_threads = 128;
constexpr int block_rows = block_threads;
constexpr int resident_blocks = 3;  // Of a multiprocessor; its registers allow no more.
constexpr int tiles = 8;            // Of 8 columns each.
constexpr int block_columns = 8 * tiles;
constexpr int stage_terms = 32;
constexpr int stage_fragments = tiles * 2 * 32;  // For each tile, run and lane.
constexpr float top = 0x1p14F;                   // What 1 is scaled to.

struct Halves {
  unsigned high;
  unsigned low;
};

__device__ Halves split(float first, float second) {
  const __half2 high = __floats2half2_rn(first, second);
  const __half2 low = __floats2half2_rn(first - __low2float(high), second - __high2float(high));
  return {copy_bits<unsigned>(high), copy_bits<unsigned>(low)};
}

/// A block makes the fragments of one stage and group of columns.
__global__ void split_thin_kernel(View<const double, 2> x, Index stages, uint4* fragments) {
  const int lane = threadIdx.x % 32;
  const Index column = blockIdx.x / stages * block_columns + threadIdx.x / 64 * 8 + lane / 4;
  const Index term = blockIdx.x % stages * stage_terms + threadIdx.x / 32 % 2 * 16 + lane % 4 * 4;
  float run[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const bool inside = term + i < x.shape[0] && column < x.shape[1];
    run[i] = inside ? top * static_cast<float>(x(term + i, column)) : 0;
  }
  const Halves front = split(run[0], run[1]);
  const Halves back = split(run[2], run[3]);
  fragments[Index{blockIdx.x} * stage_fragments + threadIdx.x] = {front.high, back.high, front.low,
                                                                  back.low};
}

struct Job {
  View<const float, 2> a;
  bool is_aligned;
  float factor;
  const uint4* fragments;
  Index stages;
  Index groups;           ///< Of columns.
  View<float, 3> pieces;  ///< The sums of each run of stages, in whole groups of columns.
};

#if __CUDA_ARCH__ >= 800

using Cells = float[4][8];

__device__ void load_four(const float* address, float& a, float& b, float& c, float& d) {
  asm volatile("ld.global.nc.L2::256B.v4.f32 {%0, %1, %2, %3}, [%4];"
               : "=f"(a), "=f"(b), "=f"(c), "=f"(d)
               : "l"(address));
}

template <bool ByRows>
__device__ void load_cells(const Job& job, Index row, Index term, Cells& cells) {
  const View<const float, 2>& a = job.a;
  const Index stride = a.strides[ByRows ? 0 : 1];
  const float* const first = a.data + (ByRows ? row * stride + term : term * stride + row);
  if (job.is_aligned && row + 4 <= a.shape[0] && term + 20 <= a.shape[1]) {
#pragma unroll
    for (int line = 0; line < 4; ++line) {
#pragma unroll
      for (int run = 0; run < 2; ++run) {
        if constexpr (ByRows) {
          float* const to = &cells[line][4 * run];
          load_four(first + line * stride + 16 * run, to[0], to[1], to[2], to[3]);
        } else {
          const int i = 4 * run + line;
          load_four(first + (16 * run + line) * stride, cells[0][i], cells[1][i], cells[2][i],
                    cells[3][i]);
        }
      }
    }
    return;
  }
  const int rows_left = static_cast<int>(lesser<Index>(a.shape[0] - row, 4));
  const int terms_left = static_cast<int>(lesser<Index>(a.shape[1] - term, stage_terms));
#pragma unroll
  for (int down = 0; down < 4; ++down) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const int along = i / 4 * 16 + i % 4;
      cells[down][i] = down < rows_left && along < terms_left
                           ? __ldg(first + (ByRows ? down * stride + along : along * stride + down))
                           : 0;
    }
  }
}

__device__ void multiply(float (&sums)[4], const unsigned (&a)[4], unsigned front, unsigned back) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(front), "r"(back));
}

/// A thread's cells as the tensor cores take them, for each pair of rows and run of terms.
struct Operands {
  unsigned high[2][2][4];
  unsigned low[2][2][4];
};

__device__ Operands split_cells(const Cells& cells, float factor) {
  Operands operands;
#pragma unroll
  for (int row = 0; row < 4; ++row) {
#pragma unroll
    for (int pair = 0; pair < 4; ++pair) {
      const Halves halves = split(factor * cells[row][2 * pair], factor * cells[row][2 * pair + 1]);
      operands.high[row / 2][pair / 2][pair % 2 * 2 + row % 2] = halves.high;
      operands.low[row / 2][pair / 2][pair % 2 * 2 + row % 2] = halves.low;
    }
  }
  return operands;
}

__device__ void add_stage(float (&totals)[tiles][2][4], const Operands& a, const uint4* fragments) {
#pragma unroll
  for (int tile = 0; tile < tiles; ++tile) {
    const uint4 x[2] = {fragments[tile * 64], fragments[tile * 64 + 32]};
#pragma unroll
    for (int pair = 0; pair < 2; ++pair) {
      float sums[4] = {};
#pragma unroll
      for (int run = 0; run < 2; ++run) {
        multiply(sums, a.low[pair][run], x[run].x, x[run].y);
        multiply(sums, a.high[pair][run], x[run].z, x[run].w);
      }
      multiply(sums, a.high[pair][0], x[0].x, x[0].y);
      multiply(sums, a.high[pair][1], x[1].x, x[1].y);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        totals[tile][pair][i] += sums[i];
      }
    }
  }
}

#endif

/// Blocks that share cells of the large matrix are neighbours, and so meet in the L2 cache.
template <bool ByRows>
__global__ void __launch_bounds__(block_threads, resident_blocks) product_kernel(Job job) {
#if __CUDA_ARCH__ >= 800
  __shared__ uint4 shared[2][stage_fragments];
  const int lane = threadIdx.x % 32;
  const Index row_blocks = divide_up(job.a.shape[0], block_rows);
  const Index group = blockIdx.x % job.groups;
  const Index row = blockIdx.x / job.groups % row_blocks * block_rows + threadIdx.x / 4 * 4;
  const Index piece = blockIdx.x / job.groups / row_blocks;
  const auto first = static_cast<int>(job.stages * piece / job.pieces.shape[0]);
  const auto last = static_cast<int>(job.stages * (piece + 1) / job.pieces.shape[0]);
  const uint4* const fragments = job.fragments + group * job.stages * stage_fragments + threadIdx.x;

  Cells cells;
  const auto fetch = [&](int stage) {
#pragma unroll
    for (int i = 0; i < stage_fragments; i += block_threads) {
      __pipeline_memcpy_async(&shared[stage % 2][i + threadIdx.x],
                              fragments + Index{stage} * stage_fragments + i, sizeof(uint4));
    }
    __pipeline_commit();
    load_cells<ByRows>(job, row, Index{stage} * stage_terms + lane % 4 * 4, cells);
  };

  float totals[tiles][2][4] = {};
  fetch(first);
  for (int stage = first; stage < last; ++stage) {
    const Operands operands = split_cells(cells, job.factor);
    __pipeline_wait_prior(0);
    __syncthreads();
    if (stage + 1 < last) {
      fetch(stage + 1);
    }
    add_stage(totals, operands, &shared[stage % 2][lane]);
  }

#pragma unroll
  for (int down = 0; down < 4; ++down) {
    if (row + down < job.a.shape[0]) {
      auto* const out = reinterpret_cast<float2*>(
          &job.pieces(piece, row + down, group * block_columns + lane % 4 * 2));
#pragma unroll
      for (int tile = 0; tile < tiles; ++tile) {
        const float* const sums = &totals[tile][down / 2][down % 2 * 2];
        out[tile * 4] = {sums[0], sums[1]};
      }
    }
  }
#endif
}

void add_pieces(exec::Gpu on, View<const float, 3> pieces, double factor, bool adds,
                View<double, 2> y) {
  exec::for_each(on, y.shape, [=] CUPOLA_FN(Index row, Index column) {
    double sum = 0;
    for (Index piece = 0; piece < pieces.shape[0]; ++piece) {
      sum += pieces(piece, row, column);
    }
    y(row, column) = factor * sum + (adds ? y(row, column) : 0);
  });
}

}  // namespace

bool has_split_product(exec::Gpu on) {
  return !portable_only() && cuda_info().gpus.at(on.device().ordinal).capability >= 80;
}

void split_product(exec::Gpu on, View<const float, 2> a, double largest, View<const double, 2> x,
                   bool adds, View<double, 2> y) {
  const Index stages = divide_up(a.shape[1], stage_terms);
  const Index groups = divide_up(x.shape[1], block_columns);
  Array<uint4> fragments(groups * stages * stage_fragments);
  exec::detail::launch(on, split_thin_kernel, {groups * stages, stage_fragments}, x, stages,
                       fragments.write(on).data);

  // A short matrix is also cut along its sums, to fill the GPU twice over.
  constexpr Index least_piece_stages = 16;
  const Index wanted_blocks =
      2 * resident_blocks * cuda_info().gpus.at(on.device().ordinal).multiprocessors;
  const Index blocks = divide_up(a.shape[0], block_rows) * groups;
  const Index count =
      greater<Index>(lesser(wanted_blocks / blocks, stages / least_piece_stages), 1);
  Array<float, 3> pieces({count, a.shape[0], groups * block_columns});

  const bool is_aligned =
      reinterpret_cast<std::uintptr_t>(a.data) % 16 == 0 && lines_of(a).strides[0] % 4 == 0;
  const double factor = top * unit_scale(largest);
  const Job job{
      a,      is_aligned,      static_cast<float>(factor), fragments.read(on).data, stages,
      groups, pieces.write(on)};
  exec::detail::launch(on, lies_by_rows(a) ? product_kernel<true> : product_kernel<false>,
                       {blocks * count, block_threads}, job);
  add_pieces(on, pieces.read(on), 1 / (factor * top), adds, y);
}

}  // namespace cupola::linalg::svd
