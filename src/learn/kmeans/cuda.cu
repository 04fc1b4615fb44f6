// Assigns samples on tensor cores. A warp keeps 32 samples in registers and scores them against
// every centre, and lists for settle.cuh those that have moved or that half precision cannot
// decide. The tensor cores bound it for long rows, and for short ones the three instructions spent
// on each score.

#include "cupola/core/system.hpp"
#include "learn/kmeans/screen.hpp"
#include "learn/kmeans/settle.cuh"

namespace cupola::learn::lloyd {
namespace {

/// Wide rows fill the registers, and then one large block shares each slice most widely.
template <int Steps>
constexpr int block_warps = is_wide<Steps> ? 12 : 8;

/// What the loop over the centres may assume.
enum class Tiling {
  one_slice,
  one_slice_a_tile,
  none,  ///< The samples do not fit the registers, and are read again for each tile.
};

/// The blocks on a multiprocessor; the registers that they leave each thread just suffice.
template <int Steps, Tiling Tiles>
constexpr int resident_blocks = is_wide<Steps>               ? 1
                                : Tiles == Tiling::one_slice ? 5 - Steps
                                                             : 2;

template <int Steps>
struct Screening {
  const uint4* points;
  const float* errors;
  const Slice<Steps>* slices;
  const CenterSize* sizes;
  const std::int32_t* labels;
  const Status* status;
  Lists lists;
  int rows;
  int clusters;
  int tile_slices;
  int stage_slices;
};

/// If a centre overflowed no score can be trusted, and `is_sound` is cleared.
template <int Steps>
__device__ Margin find_margin(const Screening<Steps>& job, bool& is_sound) {
  CenterSize extreme{HUGE_VALF, 0};
#pragma unroll 8
  for (int center = threadIdx.x % 32; center < job.clusters; center += 32) {
    const CenterSize size = job.sizes[center];
    extreme = {fminf(extreme.squared_norm, size.squared_norm), fmaxf(extreme.error, size.error)};
  }
  for (int other = 1; other < 32; other *= 2) {
    extreme = {fminf(extreme.squared_norm, __shfl_xor_sync(all_lanes, extreme.squared_norm, other)),
               fmaxf(extreme.error, __shfl_xor_sync(all_lanes, extreme.error, other))};
  }
  is_sound = extreme.error < HUGE_VALF;
  return {HalfError(job.tile_slices * Steps * step_columns).bounds(), extreme.squared_norm,
          extreme.error};
}

template <int Steps>
__device__ void load_points(PointStep (&points)[Steps], const uint4* source) {
#pragma unroll
  for (int step = 0; step < Steps; ++step) {
    points[step] = {{__ldg(source + step * 64), __ldg(source + step * 64 + 32)}};
  }
}

/// Hands each of two rows' marks to the lane of the quad that decides that row.
__device__ void hand_over(const Contest (&contests)[4], int half, Candidates* exchanged) {
#pragma unroll
  for (int own = 2 * half; own < 2 * half + 2; ++own) {
    exchanged[threadIdx.x / 4 * 4 + own].of_lane[threadIdx.x % 4] = contests[own].finish();
  }
  __syncwarp();
}

__device__ void enter(Contest (&contests)[4], int half, const Scores& scores, int tile) {
  contests[2 * half].enter(scores, tile);
  contests[2 * half + 1].enter(scores + 2, tile);
}

/// The tensor cores work on one half of the rows while the other half's scores are compared.
template <int Steps>
__device__ void score_tiles(SliceRing<Steps>& ring, const PointStep (&points)[Steps], int tiles,
                            Contest (&contests)[4]) {
  Scores scores[2];
  const Slice<Steps>* slice = &ring.next();
  const auto start = [&](int half) {
    start_scores(scores[half], *slice);
    multiply(scores[half], points, half, *slice);
  };
  const auto enter_first_half = [&](int tile) {
    start(1);
    enter(contests, 0, scores[0], tile);
    await<Steps>(scores[1]);
  };
  start(0);
  await<Steps>(scores[0]);
#pragma unroll 1
  for (int tile = 0; tile < tiles - 1; ++tile) {
    enter_first_half(tile);
    slice = &ring.next();
    start(0);
    enter(contests, 1, scores[1], tile);
    await<Steps>(scores[0]);
  }
  enter_first_half(tiles - 1);
  enter(contests, 1, scores[1], tiles - 1);
}

template <int Steps>
__device__ void score_long_rows(SliceRing<Steps>& ring, const uint4* source, int tiles,
                                int tile_slices, Contest (&contests)[4]) {
  for (int tile = 0; tile < tiles; ++tile) {
    Scores scores[2];
    for (int part = 0; part < tile_slices; ++part) {
      PointStep points[Steps];
      load_points(points, source + part * Steps * 64);
      const Slice<Steps>& slice = ring.next();
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        if (part == 0) {
          start_scores(scores[half], slice);
        }
        multiply(scores[half], points, half, slice);
      }
      await<Steps>(scores[0]);
      await<Steps>(scores[1]);
    }
    enter(contests, 0, scores[0], tile);
    enter(contests, 1, scores[1], tile);
  }
}

template <int Steps, Tiling Tiles>
__global__ void __launch_bounds__(32 * block_warps<Steps>, resident_blocks<Steps, Tiles>)
    screen_kernel(Screening<Steps> job) {
  constexpr bool is_long = Tiles == Tiling::none;
  constexpr int threads = 32 * block_warps<Steps>;
  extern __shared__ __align__(128) Candidates exchanged[];  // One a thread, and then the ring.
  if (!job.status->is_running()) {
    return;
  }
  const int tiles =
      Tiles == Tiling::one_slice ? 1 : (job.clusters + tile_centers - 1) / tile_centers;
  const int tile_slices = is_long ? job.tile_slices : 1;
  SliceRing<Steps> ring(job.slices, tiles * tile_slices, job.stage_slices, exchanged + threads);
  bool is_sound = true;
  const Margin margin = find_margin(job, is_sound);

  const int lane = threadIdx.x % 32;
  const int list = blockIdx.x * block_warps<Steps> + threadIdx.x / 32;
  const int stride = gridDim.x * threads;
  const Index row_vectors = 2 * Steps * tile_slices;
  int listed = list * job.lists.capacity;
  for (int first = blockIdx.x * threads; first < job.rows; first += stride) {
    const int row = first + threadIdx.x;
    const uint4* source = job.points + (row - lane) * row_vectors + lane;
    PointStep points[Steps];
    if constexpr (!is_long) {
      load_points(points, source);
    }
    const float4 errors = __ldg(reinterpret_cast<const float4*>(job.errors) + row / 4);
    const int label = job.labels[min(row, job.rows - 1)];
    if constexpr (!is_long) {
      const int ahead = min(row + stride, job.rows - 1);
#pragma unroll
      for (int vector = 0; vector < 2 * Steps; vector += 4) {
        prefetch(job.points + ahead * row_vectors + vector);
      }
      prefetch(job.errors + ahead);
      prefetch(job.labels + ahead);
    }
    __syncwarp();  // Keeps these loads from being put off.

    Contest contests[4] = {
        {margin(errors.x)}, {margin(errors.y)}, {margin(errors.z)}, {margin(errors.w)}};
    if constexpr (Tiles == Tiling::one_slice) {
      // One half after the other needs few registers, so more warps can hide the latencies.
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        Scores scores;
        start_scores(scores, ring.only());
        multiply(scores, points, half, ring.only());
        enter(contests, half, scores, 0);
        hand_over(contests, half, exchanged);
      }
    } else {
      if constexpr (is_long) {
        score_long_rows(ring, source, tiles, tile_slices, contests);
      } else {
        score_tiles(ring, points, tiles, contests);
      }
      hand_over(contests, 0, exchanged);
      hand_over(contests, 1, exchanged);
    }

    const Candidates candidates = exchanged[threadIdx.x];
    const bool is_open = row < job.rows && !(is_sound && candidates.is_only(label));
    const unsigned open = __ballot_sync(all_lanes, is_open);
    if (is_open) {
      const int entry = listed + __popc(open & ((1U << lane) - 1));
      job.lists.candidates[entry] = is_sound ? candidates : Candidates{};
      job.lists.rows[entry] = row;
    }
    listed += __popc(open);
    __syncwarp();
  }
  job.lists.ends[list] = listed;
}

template <class Element>
Element* reserved(exec::Gpu on, std::shared_ptr<std::byte>& buffer, Index bytes) {
  if (!buffer) {
    buffer = on.queue().allocate(bytes);
  }
  return reinterpret_cast<Element*>(buffer.get());
}

/// The first batch is the largest, so the buffers that it reserves serve all.
template <int Steps, Tiling Tiles, class T>
void assign(exec::Gpu on, const Pass<T>& pass, HalfCopy& copy) {
  using exec::detail::launch;
  constexpr int threads = 32 * block_warps<Steps>;
  constexpr Index exchange_bytes = threads * sizeof(Candidates);
  constexpr Index slice_bytes = sizeof(Slice<Steps>);
  const GpuInfo& gpu = cuda_info().gpus[on.device().ordinal];
  const auto steps = static_cast<int>(half_columns(pass.columns()) / step_columns);
  const int tile_slices = steps / Steps;
  const Index tiles = divide_up(pass.clusters(), tile_centers);
  const Index row_blocks = divide_up(pass.rows(), threads);

  auto* points = reserved<uint4>(on, copy.points, row_blocks * threads * steps * 32);
  auto* errors = reserved<float>(on, copy.errors, row_blocks * threads * Index{sizeof(float)});
  if (std::exchange(copy.first, pass.first) != pass.first) {
    launch(on, round_points_kernel<T>, {row_blocks * threads / 128, 128}, pass, steps, points,
           errors);
  }

  const Index slice_count = tiles * tile_slices;
  auto* slices = reserved<Slice<Steps>>(
      on, copy.centers,
      slice_count * slice_bytes + tiles * tile_centers * Index{sizeof(CenterSize)});
  auto* sizes = reinterpret_cast<CenterSize*>(slices + slice_count);
  launch(on, round_centers_kernel<Steps>, {tiles * tile_centers / 4, 128}, pass.centers, pass.frame,
         tile_slices, slices, sizes);

  const Index blocks =
      lesser<Index>(row_blocks, gpu.multiprocessors * resident_blocks<Steps, Tiles>);
  const Index list_count = blocks * block_warps<Steps>;
  const Index capacity = divide_up(row_blocks, blocks) * warp_rows;
  const Index entries = list_count * capacity;
  auto* candidates = reserved<Candidates>(
      on, copy.lists,
      entries * Index{sizeof(Candidates) + sizeof(int)} + list_count * Index{sizeof(int)});
  int* rows = reinterpret_cast<int*>(candidates + entries);
  const Lists lists{candidates, rows, rows + entries, static_cast<int>(list_count),
                    static_cast<int>(capacity)};

  const Index room = gpu.shared_bytes / resident_blocks<Steps, Tiles> - exchange_bytes - 2048;
  const bool all_fit = slice_count * slice_bytes <= room;
  const Index stage_slices = all_fit ? slice_count : room / 2 / slice_bytes;
  launch(on, screen_kernel<Steps, Tiles>,
         {blocks, threads, exchange_bytes + (all_fit ? 1 : 2) * stage_slices * slice_bytes},
         Screening<Steps>{points, errors, slices, sizes, pass.labels, pass.status, lists,
                          static_cast<int>(pass.rows()), pass.clusters(), tile_slices,
                          static_cast<int>(stage_slices)});

  settle<Steps >= 8 ? 16 : Steps >= 4 ? 8 : 4>(on, pass, lists, gpu.multiprocessors);
}

}  // namespace

bool has_tensor_cores(exec::Gpu on, Index clusters) {
  const DeviceScope scope(on.device());
  cudaFuncAttributes loaded{};
  check_cuda(cudaFuncGetAttributes(&loaded, round_centers_kernel<1>), "load a kernel");
  return loaded.ptxVersion >= 80 && clusters <= most_tiles * tile_centers;
}

template <class T>
void assign_on_tensor_cores(exec::Gpu on, const Pass<T>& pass, HalfCopy& copy) {
  const bool is_one_tile = pass.clusters() <= tile_centers;
  switch (half_columns(pass.columns()) / step_columns) {
    case 1:
      return is_one_tile ? assign<1, Tiling::one_slice>(on, pass, copy)
                         : assign<1, Tiling::one_slice_a_tile>(on, pass, copy);
    case 2:
      return is_one_tile ? assign<2, Tiling::one_slice>(on, pass, copy)
                         : assign<2, Tiling::one_slice_a_tile>(on, pass, copy);
    case 4:
      return assign<4, Tiling::one_slice_a_tile>(on, pass, copy);
    case 8:
      return assign<8, Tiling::one_slice_a_tile>(on, pass, copy);
    default:
      return assign<8, Tiling::none>(on, pass, copy);
  }
}

template void assign_on_tensor_cores(exec::Gpu, const Pass<float>&, HalfCopy&);
template void assign_on_tensor_cores(exec::Gpu, const Pass<double>&, HalfCopy&);

}  // namespace cupola::learn::lloyd
