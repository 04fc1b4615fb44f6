#pragma once

#include <type_traits>

#include "cupola/core/system.hpp"
#include "cupola/exec/for_each.hpp"

namespace cupola::exec {
namespace detail {

template <class Bin>
struct BinOfOneRow {
  Bin bin;
  CUPOLA_FN Index operator()(Index /*row*/, Index i) const { return bin(i); }
};

#ifdef __CUDACC__

inline constexpr int histogram_threads = 1024;

struct HistogramPlan {
  Index length;
  Index span;    ///< Items for each block.
  Index splits;  ///< Blocks for each row and window.
  int window;    ///< Bins that a block counts in shared memory; 0 counts straight into the result.
  int windows;
  int copies;  ///< Of the window, so that warps collide less; a power of two.
};

template <class Count>
__device__ void add_count(Count* total, unsigned count) {
  using Word = std::conditional_t<sizeof(Count) == 4, unsigned, unsigned long long>;
  atomicAdd(reinterpret_cast<Word*>(total), Word{count});
}

/// Items whose loads a thread has in flight together.
inline constexpr int histogram_batch = 8;

/// Calls `tally` with the bin of each of the block's items. A warp takes consecutive items, so that
/// the loads of a batch differ only by constant offsets.
template <class Bin, class Tally>
__device__ void for_each_bin(Index row, Index first, Index last, const Bin& bin, Tally tally) {
  constexpr int warp_items = 32 * histogram_batch;
  Index i = first + threadIdx.x / 32 * warp_items + threadIdx.x % 32;
  for (; i + warp_items - 32 < last; i += blockDim.x * histogram_batch) {
    decltype(bin(row, i)) found[histogram_batch];
#pragma unroll
    for (int item = 0; item < histogram_batch; ++item) {
      found[item] = bin(row, i + item * 32);
    }
#pragma unroll
    for (int item = 0; item < histogram_batch; ++item) {
      tally(found[item]);
    }
  }
  for (; i < last; i += 32) {
    tally(bin(row, i));
  }
}

/// A block counts one span of one row into one window of its bins. Shared atomics bound it.
template <class Count, class Bin>
__global__ void __launch_bounds__(histogram_threads)
    histogram_kernel(HistogramPlan plan, View<Count, 2> counts, Bin bin) {
  // Unsigned, so that one comparison finds a bin on either side of the window.
  using Cell = std::make_unsigned_t<decltype(bin(0, 0) + 0)>;
  extern __shared__ unsigned tallies[];
  const Index run = blockIdx.x / plan.windows;
  const Index row = run / plan.splits;
  const Index first = run % plan.splits * plan.span;
  const Index last = lesser(plan.length, first + plan.span);
  const int lowest = static_cast<int>(blockIdx.x % plan.windows) * plan.window;
  const Index bins = counts.shape[1] - lowest;
  Count* totals = &counts(row, lowest);
  if (plan.window == 0) {
    for_each_bin(row, first, last, bin, [&](Index found) {
      if (found >= 0 && found < bins) {
        add_count(totals + found, 1U);
      }
    });
    return;
  }

  const int stride = plan.window + 1;  // The last tally takes the strays, which saves a branch.
  for (int cell = threadIdx.x; cell < stride * plan.copies; cell += blockDim.x) {
    tallies[cell] = 0;
  }
  __syncthreads();
  unsigned* own = tallies + (threadIdx.x / 32 & (plan.copies - 1)) * stride;
  for_each_bin(row, first, last, bin, [&](Cell found) {
    atomicAdd(own + static_cast<int>(lesser<Cell>(found - lowest, plan.window)), 1U);
  });
  __syncthreads();
  for (int cell = threadIdx.x; cell < lesser<Index>(plan.window, bins); cell += blockDim.x) {
    unsigned count = 0;
    for (int copy = 0; copy < plan.copies; ++copy) {
      count += tallies[copy * stride + cell];
    }
    if (count != 0) {
      add_count(totals + cell, count);
    }
  }
}

template <class Count, class Bin>
void count_bins(Gpu on, View<Count, 2> counts, Index length, Bin bin) {
  constexpr Index most_windows = 6;    // Beyond this, atomics in global memory are faster.
  constexpr Index small_cells = 4096;  // Leaves room for a full set of blocks.
  const GpuInfo& gpu = cuda_info().gpus[on.device().ordinal];
  const Index rows = counts.shape[0];
  const Index bins = counts.shape[1];
  const Index windows = divide_up(bins, gpu.shared_bytes / Index{sizeof(unsigned)} - 1);

  HistogramPlan plan{length, 0, 0, 0, 1, 1};
  if (windows <= most_windows && bins <= 2 * length) {
    plan.windows = static_cast<int>(windows);
    plan.window = static_cast<int>(divide_up(bins, windows));
  }
  const int threads = plan.window > small_cells ? histogram_threads
                      : length < 1024           ? 32
                                                : block_threads;
  while (plan.copies < threads / 32 && 2 * plan.copies * plan.window <= small_cells) {
    plan.copies *= 2;
  }
  // Enough blocks for a few waves, each with enough items to repay its tallies.
  const Index least_span = greater<Index>(16 * threads, Index{4} * plan.window * plan.copies);
  const Index blocks = (threads == histogram_threads ? 3 : 64) * gpu.multiprocessors;
  const Index wanted = divide_up(blocks, rows * plan.windows);
  plan.span = round_up(lesser(greater(divide_up(length, wanted), least_span), Index{1} << 31),
                       histogram_batch * threads);
  plan.splits = divide_up(length, plan.span);

  on.queue().clear(counts.data, counts.size() * Index{sizeof(Count)});
  launch(on, histogram_kernel<Count, Bin>,
         {rows * plan.splits * plan.windows, threads,
          (plan.window + 1) * plan.copies * Index{sizeof(unsigned)}},
         plan, counts, bin);
}

#else

template <class Count, class Bin>
void count_run(Count* totals, Index bins, Index row, Index first, Index last, const Bin& bin) {
  // A run of equal bins would wait on each store, so neighbours count into different copies.
  constexpr int copies = 4;
  constexpr Index small_bins = 1024;
  const auto width = static_cast<std::uint64_t>(bins);
  std::fill_n(totals, bins, Count{0});
  if (bins <= small_bins && last - first >= 8 * copies * bins) {
    Count tallies[small_bins][copies];
    std::fill_n(&tallies[0][0], bins * copies, Count{0});
    for (; first + copies <= last; first += copies) {
      CUPOLA_UNROLL
      for (int copy = 0; copy < copies; ++copy) {
        const auto cell = static_cast<std::uint64_t>(bin(row, first + copy));
        if (cell < width) [[likely]] {
          ++tallies[cell][copy];
        }
      }
    }
    for (Index cell = 0; cell < bins; ++cell) {
      for (const Count count : tallies[cell]) {
        totals[cell] += count;
      }
    }
  }
  for (; first < last; ++first) {
    const auto cell = static_cast<std::uint64_t>(bin(row, first));
    if (cell < width) [[likely]] {
      ++totals[cell];
    }
  }
}

template <class Count, class Bin>
void count_bins(Cpu on, View<Count, 2> counts, Index length, Bin bin) {
  constexpr Index longest_span = Index{1} << 26;  // Keeps a task short enough to cancel.
  const Index rows = counts.shape[0];
  const Index bins = counts.shape[1];
  const Index least_span = greater(4 * Grain{}.items, 4 * bins);
  const Index wanted = greater(divide_up(4 * on.context().threads(), rows), length / longest_span);
  const Index splits = greater<Index>(lesser(wanted, length / least_span), 1);
  const Index span = divide_up(length, splits);

  Array<Count, 3> partials(Extent{rows, splits > 1 ? splits : 0, bins});
  const View<Count, 3> parts = partials.write(on);
  Count* destination = splits > 1 ? parts.data : counts.data;
  for_chunks(on, rows * splits, Grain::for_cost(span + bins).items, [=](Index begin, Index end) {
    for (Index run = begin; run < end; ++run) {
      const Index first = run % splits * span;
      count_run(destination + run * bins, bins, run / splits, first, lesser(length, first + span),
                bin);
    }
  });
  if (splits > 1) {
    for_each(on, counts.shape, [=](Index row, Index cell) {
      Count total = 0;
      for (Index split = 0; split < splits; ++split) {
        total += parts(row, split, cell);
      }
      counts(row, cell) = total;
    });
  }
}

#endif

}  // namespace detail

/// Sets `counts(row, b)` to the number of `i` in [0, length) with `bin(row, i) == b`. Bins outside
/// the row are not counted. `bin` may be called more than once for an item.
template <class Count, class Bin>
void histogram(Backend on, View<Count, 2> counts, Index length, Bin bin) {
  static_assert(std::is_integral_v<Count> && sizeof(Count) >= 4);
  detail::require(counts.is_contiguous(), "histogram", "contiguous counts");
  detail::require(length >= 0 && std::in_range<Count>(length), "histogram",
                  "a length that its counts can hold");
  detail::require_on(on, "histogram", counts);
  if (counts.size() > 0) {
    detail::count_bins(on, counts, length, bin);
  }
}

/// Sets `counts[b]` to the number of `i` in [0, length) with `bin(i) == b`.
template <class Count, class Bin>
void histogram(Backend on, View<Count> counts, Index length, Bin bin) {
  const View<Count, 2> row(counts.data, {1, counts.size()}, {0, counts.strides[0]}, counts.device);
  histogram(on, row, length, detail::BinOfOneRow<Bin>{bin});
}

}  // namespace cupola::exec
