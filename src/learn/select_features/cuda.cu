// Counts planes with the tensor cores' 1-bit matrix product (AND, then popcount).
//
// A warp takes eight columns through one span, and four threads hold a column's 512 rows of each
// plane, so every byte is loaded once. There is a product for each set of planes: A is 16 masks of
// the pivot, and B is that set's AND for the eight columns. A thread thus ends with every set's
// count for two columns and two levels, and finishes those tables in its own registers.
//
// Memory bounds it, at 16 levels together with the power that the products draw.

#include "cupola/core/system.hpp"
#include "cupola/exec/detail/launch.hpp"
#include "learn/select_features/planes.hpp"

namespace cupola::learn::select {
namespace {

constexpr int warp_columns = 8;
constexpr int pass_levels = 16;
constexpr int block_warps = 4;  // They share a span, and so its masks in the L1 cache.
constexpr int block_columns = block_warps * warp_columns;

#if __CUDA_ARCH__ >= 800

constexpr int step_vectors = step_rows / 128;  // Of one plane or mask.

/// A thread's quarter of one step.
template <int Planes>
struct Step {
  uint4 planes[Planes];
  uint4 masks[2];  ///< Of two levels, eight apart.
};

/// Keeps the planes out of the L1 cache, and asks memory for long bursts.
__device__ uint4 load_once(const uint4* address) {
  uint4 words;
  asm volatile("ld.global.nc.L1::no_allocate.L2::256B.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
               : "l"(address));
  return words;
}

__device__ uint2 half_of(const uint4& words, int half) {
  return half == 0 ? uint2{words.x, words.y} : uint2{words.z, words.w};
}

__device__ void multiply(int (&counts)[4], uint2 low_mask, uint2 high_mask, uint2 rows) {
  asm("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(counts[0]), "+r"(counts[1]), "+r"(counts[2]), "+r"(counts[3])
      : "r"(low_mask.x), "r"(high_mask.x), "r"(low_mask.y), "r"(high_mask.y), "r"(rows.x),
        "r"(rows.y));
}

template <int Planes>
__device__ void add_step(int (&counts)[1 << Planes][4], const Step<Planes>& step) {
#pragma unroll
  for (int half = 0; half < 2; ++half) {
#pragma unroll
    for (int set = 0; set < 1 << Planes; ++set) {
      uint2 rows{~0U, ~0U};
#pragma unroll
      for (int plane = 0; plane < Planes; ++plane) {
        if ((set >> plane & 1) != 0) {
          rows.x &= half_of(step.planes[plane], half).x;
          rows.y &= half_of(step.planes[plane], half).y;
        }
      }
      multiply(counts[set], half_of(step.masks[0], half), half_of(step.masks[1], half), rows);
    }
  }
}

/// The thread holds `first_column` and the next, for `first_level` and the level eight above.
template <int Planes>
__device__ void add_to_tables(const int (&counts)[1 << Planes][4], const PlaneJob& job,
                              Index first_column, int first_level, int label) {
#pragma unroll
  for (int held = 0; held < 4; ++held) {
    const Index column = first_column + held % 2;
    const int level = first_level + held / 2 * 8;
    int table[1 << Planes];
#pragma unroll
    for (int set = 0; set < 1 << Planes; ++set) {
      table[set] = counts[set][held];
    }
    exclude_supersets<Planes>(table);
    if (column < job.columns.size() && level < job.pivot_levels) {
      std::uint32_t* cells = &job.cell(column, 0, level, label);
#pragma unroll
      for (int code = 0; code < 1 << Planes; ++code) {
        if (table[code] != 0) {
          atomicAdd(cells + code * job.pivot_levels * job.classes, table[code]);
        }
      }
    }
  }
}

#endif

/// `passes` blocks in a row cover the pivot's levels, while the L2 cache has the planes.
template <int Planes>
__global__ void __launch_bounds__(32 * block_warps, Planes < 5 ? 4 : 2)
    count_kernel([[maybe_unused]] PlaneJob job, [[maybe_unused]] unsigned passes,
                 [[maybe_unused]] unsigned column_blocks) {
#if __CUDA_ARCH__ >= 800
  const int member = threadIdx.x % 32 / 4;  // Which column it loads, and which levels.
  const int quarter = threadIdx.x % 4;
  const int level = blockIdx.x % passes * pass_levels + member;
  const Index first_column =
      Index{blockIdx.x / passes % column_blocks} * block_columns + threadIdx.x / 32 * warp_columns;
  if (first_column >= job.columns.size()) {
    return;
  }
  const Span span = job.spans[blockIdx.x / passes / column_blocks];

  // Threads past the last column or level read the last one again, and their counts are dropped.
  const Column& column = job.columns[lesser(first_column + member, job.columns.size() - 1)];
  const int low_level = min(level, job.pivot_levels - 1);
  const int to_high_mask = (min(level + 8, job.pivot_levels - 1) - low_level) * step_vectors;
  const uint4* planes = reinterpret_cast<const uint4*>(column.data) +
                        Index{span.first_step} * Planes * step_vectors + quarter;
  const uint4* masks = reinterpret_cast<const uint4*>(job.masks) +
                       (Index{span.first_mask} * job.pivot_levels + low_level) * step_vectors +
                       quarter;
  const auto load_next = [&](Step<Planes>& step) {
#pragma unroll
    for (int plane = 0; plane < Planes; ++plane) {
      step.planes[plane] = load_once(planes + plane * step_vectors);
    }
    step.masks[0] = __ldg(masks);
    step.masks[1] = __ldg(masks + to_high_mask);
    planes += Planes * step_vectors;
    masks += job.pivot_levels * step_vectors;
  };

  // One step loads while the other is multiplied.
  int counts[1 << Planes][4] = {};
  Step<Planes> steps[2];
  load_next(steps[0]);
#pragma unroll 1
  for (int left = span.steps; left > 0; left -= 2) {
#pragma unroll
    for (int turn = 0; turn < 2; ++turn) {
      if (turn + 1 < left) {
        load_next(steps[1 - turn]);
      }
      if (turn < left) {
        add_step(counts, steps[turn]);
      }
    }
  }
  add_to_tables<Planes>(counts, job, first_column + 2 * quarter, level, span.label);
#endif
}

constexpr std::array kernels{count_kernel<1>, count_kernel<2>, count_kernel<3>, count_kernel<4>,
                             count_kernel<5>};

/// The blocks that the GPU runs at once.
Index wave_blocks(exec::Gpu on, int planes) {
  const DeviceScope scope(on.device());
  int each = 0;
  check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernels.at(planes - 1),
                                                           32 * block_warps, 0),
             "load a kernel");
  return Index{each} * cuda_info().gpus[on.device().ordinal].multiprocessors;
}

}  // namespace

int plane_levels(exec::Gpu on) {
  const DeviceScope scope(on.device());
  cudaFuncAttributes loaded{};
  check_cuda(cudaFuncGetAttributes(&loaded, kernels.front()), "load a kernel");
  return loaded.ptxVersion >= 80 ? 1 << kernels.size() : 0;
}

void count_planes(exec::Gpu on, PlaneJob job, Steps& steps) {
  const auto passes = static_cast<unsigned>(divide_up(job.pivot_levels, pass_levels));
  const auto column_blocks = static_cast<unsigned>(divide_up(job.columns.size(), block_columns));
  const Index span_blocks = Index{passes} * column_blocks;

  // A wave that is half empty takes nearly as long as a full one, so the spans fill whole waves.
  // Shorter spans than these spend their time on the tables.
  constexpr Index least_steps = 8;
  const Index wave = wave_blocks(on, job.planes);
  const Index waves = span_blocks * 4 < wave ? 2 : 8;
  job.spans = steps.spans(lesser(waves * wave / span_blocks, steps.size() / least_steps)).read(on);
  exec::detail::launch(on, kernels.at(job.planes - 1),
                       {job.spans.size() * span_blocks, 32 * block_warps}, job, passes,
                       column_blocks);
}

}  // namespace cupola::learn::select
