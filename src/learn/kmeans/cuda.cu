// Assigns samples on tensor cores. A warp keeps 32 samples in registers and scores them against
// every centre, and lists for settle.cuh those that have moved or that half precision cannot
// decide. The tensor cores bound it for long rows, and for short ones the three instructions spent
// on each score.

#include "cupola/core/system.hpp"
#include "learn/kmeans/screen.hpp"
#include "learn/kmeans/settle.cuh"

namespace cupola::learn::lloyd {
namespace {

/// What the loop over the centres may assume.
enum class Tiling {
  one_slice,  ///< The centres stay in registers.
  one_slice_a_tile,
  none,  ///< The samples do not fit the registers, and are read again for each tile.
};

/// Wide rows fill the registers, and then one large block shares each slice most widely.
template <int Steps, Tiling Tiles>
constexpr int block_warps = is_wide<Steps>               ? 12
                            : Tiles == Tiling::one_slice ? 4
                                                         : 8;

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

/// The least norm and the greatest error among the centres.
struct Extremes : CenterSize {
  template <int Steps>
  __device__ explicit Extremes(const Screening<Steps>& job) : CenterSize{HUGE_VALF, 0} {
#pragma unroll 8
    for (int center = threadIdx.x % 32; center < job.clusters; center += 32) {
      take(job.sizes[center]);
    }
    for (int other = 1; other < 32; other *= 2) {
      take({__shfl_xor_sync(all_lanes, squared_norm, other),
            __shfl_xor_sync(all_lanes, error, other)});
    }
  }

  __device__ void take(CenterSize size) {
    squared_norm = fminf(squared_norm, size.squared_norm);
    error = fmaxf(error, size.error);
  }

  /// If a centre overflowed, no score can be trusted.
  __device__ bool are_finite() const { return error < HUGE_VALF; }

  __device__ Margin margin(HalfError model) const { return {model.bounds(), squared_norm, error}; }
};

/// What a lane reads of its warp's samples; `row` is the one that it decides.
template <int Steps>
struct Rows {
  PointStep points[Steps];
  float errors[4];
  int label;

  __device__ void load_points(const Screening<Steps>& job, unsigned row, int slices = 1,
                              int part = 0) {
    const uint4* source = job.points + (Index{row / 32} * slices + part) * Steps * 64 + row % 32;
#pragma unroll
    for (int step = 0; step < Steps; ++step) {
      points[step] = {{__ldg(source + step * 64), __ldg(source + step * 64 + 32)}};
    }
  }

  __device__ void load_rest(const Screening<Steps>& job, unsigned row) {
    const float4 four = __ldg(reinterpret_cast<const float4*>(job.errors) + row / 4);
    memcpy(errors, &four, sizeof(errors));
    label = job.labels[min(row, job.rows - 1U)];
  }

  __device__ static void prefetch_all(const Screening<Steps>& job, unsigned row) {
    const Index within = min(row, job.rows - 1U);
#pragma unroll
    for (int vector = 0; vector < 2 * Steps; vector += 4) {
      prefetch(job.points + within * 2 * Steps + vector);
    }
    prefetch(job.errors + within);
    prefetch(job.labels + within);
  }
};

/// The list of the warp that makes it.
class ListWriter {
 public:
  __device__ explicit ListWriter(const Lists& lists)
      : lists_(lists),
        list_((blockIdx.x * blockDim.x + threadIdx.x) / 32),
        end_(list_ * lists.capacity) {}
  __device__ ~ListWriter() { lists_.ends[list_] = end_; }

  __device__ void add(bool is_open, int row, const Candidates& candidates) {
    const unsigned open = __ballot_sync(all_lanes, is_open);
    if (is_open) {
      const int entry = end_ + __popc(open & ((1U << threadIdx.x % 32) - 1));
      lists_.candidates[entry] = candidates;
      lists_.rows[entry] = row;
    }
    end_ += __popc(open);
  }

 private:
  const Lists& lists_;
  int list_;
  int end_;
};

/// Few centres of few columns stay in registers, and a row's scores are all there at once.
template <int Steps>
__device__ void screen_one_slice(const Screening<Steps>& job, const Slice<Steps>& slice,
                                 uint2* exchanged) {
  const Extremes extremes(job);
  const HalfError model(Steps * step_columns);
  const Margin margin = extremes.margin(model);
  // No sample is long enough for the shortest centre to score more than this.
  const float longest = sqrtf(Steps * step_columns) * float{half_reach};
  const float shift = extremes.squared_norm + sqrtf(extremes.squared_norm) * longest;
  // NaN leaves no centre below any cutoff, which puts them all in question.
  const float shift_margin = extremes.are_finite() ? 2 * model.of_shift(shift) : NAN;

  CenterStep centers[Steps];
#pragma unroll
  for (int step = 0; step < Steps; ++step) {
    centers[step].load(slice, step);
  }
  Scores biases;
  start_scores(biases, slice);
#pragma unroll
  for (float& bias : biases) {
    bias -= shift;
  }

  ListWriter list(job.lists);
  const int stride = gridDim.x * blockDim.x;
  auto* quad_places = reinterpret_cast<std::uint16_t*>(exchanged + threadIdx.x / 4 * 4);
  for (int first = blockIdx.x * blockDim.x; first < job.rows; first += stride) {
    const int row = first + threadIdx.x;
    Rows<Steps> rows;
    rows.load_points(job, row);
    rows.load_rest(job, row);
    rows.prefetch_all(job, row + stride);
    __syncwarp();
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      Scores scores;
      memcpy(scores, biases, sizeof(scores));
#pragma unroll
      for (int step = 0; step < Steps; ++step) {
        centers[step].multiply(scores, rows.points[step].halves[half]);
      }
#pragma unroll
      for (int place = 2 * half; place < 2 * half + 2; ++place) {
        const float* row_scores = scores + place % 2 * 2;
        const float cutoff =
            lowest_negative(row_scores) + (margin(rows.errors[place]) + shift_margin);
        quad_places[4 * place + threadIdx.x % 4] = places_below(row_scores, cutoff);
      }
    }
    __syncwarp();
    const uint2 places = exchanged[threadIdx.x];
    const bool stays = rows.label >= 0 && copy_bits<std::uint64_t>(places) == 1ULL << rows.label;
    list.add(row < job.rows && !stays, row, Candidates::of_first_tile(places));
  }
}

/// `Long` rows have several slices to a tile.
template <int Steps, bool Long>
__device__ void screen_tiles(const Screening<Steps>& job, SliceRing<Steps>& ring, int tiles,
                             Candidates* exchanged) {
  const int tile_slices = Long ? job.tile_slices : 1;
  const Extremes extremes(job);
  const Margin margin = extremes.margin(HalfError(tile_slices * Steps * step_columns));
  ListWriter list(job.lists);
  const int stride = gridDim.x * blockDim.x;
  for (int first = blockIdx.x * blockDim.x; first < job.rows; first += stride) {
    const int row = first + threadIdx.x;
    Rows<Steps> rows;
    rows.load_rest(job, row);
    if constexpr (!Long) {
      rows.load_points(job, row);
      rows.prefetch_all(job, row + stride);
    }
    Contest contests[4];
#pragma unroll
    for (int own = 0; own < 4; ++own) {
      contests[own].margin = margin(rows.errors[own]);
    }

    for (int tile = 0; tile < tiles; ++tile) {
      Scores scores[2];
      for (int part = 0; part < tile_slices; ++part) {
        if constexpr (Long) {
          rows.load_points(job, row, tile_slices, part);
        }
        const Slice<Steps>& slice = ring.next();
        if (part == 0) {
          start_scores(scores[0], slice);
          start_scores(scores[1], slice);
        }
        multiply(scores, rows.points, slice);
      }
#pragma unroll
      for (int own = 0; own < 4; ++own) {
        contests[own].enter(scores[own / 2] + own % 2 * 2, tile);
      }
    }

    // From four rows in each lane of a quad to one.
#pragma unroll
    for (int own = 0; own < 4; ++own) {
      exchanged[threadIdx.x / 4 * 4 + own].of_lane[threadIdx.x % 4] = contests[own].finish();
    }
    __syncwarp();
    const Candidates candidates = extremes.are_finite() ? exchanged[threadIdx.x] : Candidates{};
    const bool stays = rows.label >= 0 && candidates.lone() == rows.label;
    list.add(row < job.rows && !stays, row, candidates);
    __syncwarp();
  }
}

template <int Steps, Tiling Tiles>
__global__ void __launch_bounds__(32 * block_warps<Steps, Tiles>, resident_blocks<Steps, Tiles>)
    screen_kernel(Screening<Steps> job) {
  extern __shared__ __align__(128) Candidates exchanged[];  // One a thread, and then the ring.
  if (!job.status->is_running()) {
    return;
  }
  const int tiles = (job.clusters + tile_centers - 1) / tile_centers;
  SliceRing<Steps> ring(job.slices, tiles * job.tile_slices, job.stage_slices,
                        exchanged + blockDim.x);
  if constexpr (Tiles == Tiling::one_slice) {
    screen_one_slice(job, ring.next(), reinterpret_cast<uint2*>(exchanged));
  } else {
    screen_tiles<Steps, Tiles == Tiling::none>(job, ring, tiles, exchanged);
  }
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
  constexpr int threads = 32 * block_warps<Steps, Tiles>;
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
  const Index list_count = blocks * block_warps<Steps, Tiles>;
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
