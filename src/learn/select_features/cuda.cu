// Counts planes with the tensor cores' 1-bit matrix product (AND, then popcount).
//
// A warp takes eight columns through one span. Four threads hold a column's 512 rows of each plane,
// so every byte is loaded once. In a product, row r of A is a set of the lower planes of column r,
// and row r + 8 is that set with the top plane; the eight columns of B are masks of the pivot. A
// thread thus ends with every set's count for its column and two of each eight levels, and finishes
// the table in its own registers. Reading the planes from memory bounds it.

#include "cupola/exec/detail/launch.hpp"
#include "learn/select_features/planes.hpp"

namespace cupola::learn::select {
namespace {

constexpr int warp_columns = 8;
constexpr int tile_levels = 8;
constexpr int block_warps = 4;  // They share a span, and so its masks in the L1 cache.
constexpr int block_columns = block_warps * warp_columns;

#if __CUDA_ARCH__ >= 800

constexpr int step_vectors = step_rows / 128;

/// Adds 256 rows: `first` and `second` are two words of a set of planes.
__device__ void multiply(int (&counts)[4], unsigned first, unsigned second, uint2 top, uint2 mask) {
  asm("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(counts[0]), "+r"(counts[1]), "+r"(counts[2]), "+r"(counts[3])
      : "r"(first), "r"(first & top.x), "r"(second), "r"(second & top.y), "r"(mask.x), "r"(mask.y));
}

__device__ uint2 half_of(const uint4& words, int half) {
  return half == 0 ? uint2{words.x, words.y} : uint2{words.z, words.w};
}

template <int Planes, int Tiles>
__device__ void add_step(int (&counts)[1 << (Planes - 1)][Tiles][4], const uint4 (&planes)[Planes],
                         const uint4 (&masks)[Tiles]) {
#pragma unroll
  for (int half = 0; half < 2; ++half) {
#pragma unroll
    for (int set = 0; set < 1 << (Planes - 1); ++set) {
      uint2 rows{~0U, ~0U};
#pragma unroll
      for (int plane = 0; plane < Planes - 1; ++plane) {
        if ((set >> plane & 1) != 0) {
          rows.x &= half_of(planes[plane], half).x;
          rows.y &= half_of(planes[plane], half).y;
        }
      }
#pragma unroll
      for (int tile = 0; tile < Tiles; ++tile) {
        multiply(counts[set][tile], rows.x, rows.y, half_of(planes[Planes - 1], half),
                 half_of(masks[tile], half));
      }
    }
  }
}

#endif

/// A block counts `Tiles` tiles of the pivot's levels. `passes` blocks in a row cover them all, and
/// so read the same planes while the L2 cache has them.
template <int Planes, int Tiles>
__global__ void __launch_bounds__(32 * block_warps, 4)
    count_kernel([[maybe_unused]] PlaneJob job, [[maybe_unused]] unsigned passes,
                 [[maybe_unused]] unsigned column_blocks, [[maybe_unused]] int ahead) {
#if __CUDA_ARCH__ >= 800
  constexpr int sets = 1 << (Planes - 1);
  const int member = threadIdx.x % 32 / 4;  // Which column, and which level of a tile's masks.
  const int quarter = threadIdx.x % 4;
  const int first_level = blockIdx.x % passes * Tiles * tile_levels;
  const Index first_column =
      Index{blockIdx.x / passes % column_blocks} * block_columns + threadIdx.x / 32 * warp_columns;
  if (first_column >= job.columns.size()) {
    return;
  }
  const Index column = first_column + member;
  const Span span = job.spans[blockIdx.x / passes / column_blocks];

  // Threads past the last column or level read the last one again, and their counts are dropped.
  const std::byte* data = job.columns[lesser(column, job.columns.size() - 1)].data;
  const uint4* planes = reinterpret_cast<const uint4*>(data) +
                        Index{span.first_step} * Planes * step_vectors + quarter;
  const uint4* masks = reinterpret_cast<const uint4*>(job.masks) +
                       Index{span.first_mask} * job.pivot_levels * step_vectors + quarter;
  int counts[sets][Tiles][4] = {};
#pragma unroll 2
  for (int step = 0; step < span.steps; ++step) {
    if (ahead > 0 && step + ahead < span.steps && quarter < Planes) {
      asm volatile("prefetch.global.L2 [%0];" ::"l"(planes - quarter +
                                                    (ahead * Planes + quarter) * step_vectors));
    }
    uint4 own[Planes];
    uint4 pivot[Tiles];
#pragma unroll
    for (int plane = 0; plane < Planes; ++plane) {
      own[plane] = __ldcs(planes + plane * step_vectors);
    }
#pragma unroll
    for (int tile = 0; tile < Tiles; ++tile) {
      const int level = min(first_level + tile * tile_levels + member, job.pivot_levels - 1);
      pivot[tile] = __ldg(masks + level * step_vectors);
    }
    add_step<Planes, Tiles>(counts, own, pivot);
    planes += Planes * step_vectors;
    masks += job.pivot_levels * step_vectors;
  }

#pragma unroll
  for (int held = 0; held < 2 * Tiles; ++held) {
    const int level = first_level + held / 2 * tile_levels + 2 * quarter + held % 2;
    int table[2 * sets];
#pragma unroll
    for (int set = 0; set < sets; ++set) {
      table[set] = counts[set][held / 2][held % 2];
      table[sets + set] = counts[set][held / 2][2 + held % 2];
    }
    exclude_supersets<Planes>(table);
    if (column < job.columns.size() && level < job.pivot_levels) {
#pragma unroll
      for (int code = 0; code < 2 * sets; ++code) {
        if (table[code] != 0) {
          atomicAdd(&job.cell(column, code, level, span.label), static_cast<unsigned>(table[code]));
        }
      }
    }
  }
#endif
}

template <int Tiles>
void count_with(exec::Gpu on, const PlaneJob& job) {
  const std::array by_planes{count_kernel<1, Tiles>, count_kernel<2, Tiles>, count_kernel<3, Tiles>,
                             count_kernel<4, Tiles>};
  const auto passes = static_cast<unsigned>(divide_up(job.pivot_levels, Tiles * tile_levels));
  const auto column_blocks = static_cast<unsigned>(divide_up(job.columns.size(), block_columns));
  const int ahead = getenv("AHEAD") ? atoi(getenv("AHEAD")) : 0;
  exec::detail::launch(on, by_planes.at(job.planes - 1),
                       {job.spans.size() * column_blocks * passes, 32 * block_warps}, job, passes,
                       column_blocks, ahead);
}

}  // namespace

int plane_levels(exec::Gpu on) {
  const DeviceScope scope(on.device());
  cudaFuncAttributes loaded{};
  check_cuda(cudaFuncGetAttributes(&loaded, count_kernel<most_planes, 2>), "load a kernel");
  return loaded.ptxVersion >= 80 ? 1 << most_planes : 0;
}

void count_planes(exec::Gpu on, const PlaneJob& job) {
  (job.pivot_levels <= tile_levels ? count_with<1> : count_with<2>)(on, job);
}

}  // namespace cupola::learn::select
