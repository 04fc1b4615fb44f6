#pragma once

// Measures the listed samples' candidates exactly, and moves samples between the sums. A warp reads
// 32 entries at a time, and its teams of a few lanes then share those that need each kind of work.
// Atomic additions bound it.

#include <algorithm>

#include "cupola/exec/detail/launch.hpp"
#include "learn/kmeans/candidates.cuh"

namespace cupola::learn::lloyd {

/// Each warp that scores has a list of its own, so that none waits for a counter.
struct Lists {
  Candidates* candidates;
  int* rows;
  int* ends;
  int count;
  int capacity;
};

__device__ inline void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

constexpr int settle_threads = 256;
constexpr int settle_blocks = 4;  // On each multiprocessor.

/// A block's changes to small sums, gathered in shared memory, which adds only 32 bits at a time.
struct SharedTally : Tally {
  unsigned* words;  ///< Every cell's lower half, and then every upper half.
  int cells;

  template <int Count, int Step>
  __device__ void add(int cluster, const Terms<Index, Count, Step>& terms, int sign) const {
    unsigned* lower = words + cluster * pitch + terms.first;
    Index with_carries[Count];
#pragma unroll
    for (int term = 0; term < Count; ++term) {
      const Index amount = sign * terms.amounts[term];
      with_carries[term] = amount + atomicAdd(lower + term * Step, static_cast<unsigned>(amount));
    }
#pragma unroll
    for (int term = 0; term < Count; ++term) {
      atomicAdd(lower + cells + term * Step, static_cast<unsigned>(with_carries[term] >> 32));
    }
  }

  __device__ void clear() const {
    for (int word = threadIdx.x; word < 2 * cells; word += settle_threads) {
      words[word] = 0;
    }
    __syncthreads();
  }

  __device__ void flush() const {
    __syncthreads();
    for (int cell = threadIdx.x; cell < cells; cell += settle_threads) {
      if (const auto amount =
              copy_bits<unsigned long long>(uint2{words[cell], words[cells + cell]})) {
        atomicAdd(high + cell, amount);
      }
    }
  }
};

template <int Lanes, class T>
__device__ int choose(const Pass<T>& pass, int row, const Candidates& candidates) {
  const int lane = threadIdx.x % Lanes;
  const unsigned team = ((1U << Lanes) - 1) << (threadIdx.x % 32 - lane);
  Nearest found;
  candidates.for_each(pass.clusters(), [&](int center) {
    double distance = pass.distance(row, center, lane, Lanes);
#pragma unroll
    for (int other = 1; other < Lanes; other *= 2) {
      distance += __shfl_xor_sync(team, distance, other);
    }
    found.offer(center, distance);
  });
  return found.center;
}

/// A listed sample, as a warp's lanes pass it among themselves.
struct alignas(16) Move {
  int row;
  int from;
  int to;  ///< Negative while it is in doubt.
  int owner;
};

/// Calls `work(move)` on a team of `Lanes` threads for the move of each lane that wants it.
template <int Lanes, class Work>
__device__ void share_out(bool is_wanted, const Move& own, Move* queue, const Work& work) {
  const unsigned wanted = __ballot_sync(all_lanes, is_wanted);
  if (is_wanted) {
    queue[__popc(wanted & ((1U << own.owner) - 1))] = own;
  }
  __syncwarp();
  for (int first = 0; first < __popc(wanted); first += 32 / Lanes) {
    if (const int place = first + own.owner / Lanes; place < __popc(wanted)) {
      work(Move{queue[place]});
    }
    __syncwarp();
  }
}

template <class T>
__device__ void prefetch_sample(const Pass<T>& pass, int row) {
  constexpr int line_columns = 64 / sizeof(T);
  constexpr int most_lines = 8;
  prefetch(pass.labels + row);
#pragma unroll 1
  for (int column = 0; column < min(pass.columns(), most_lines * line_columns);
       column += line_columns) {
    prefetch(pass.point(row) + column);
  }
}

/// `shares` warps take a list.
template <int Lanes, class T, class AnyTally>
__device__ void settle_list(const Pass<T>& pass, const Lists& lists, int shares,
                            const AnyTally& tally, Move* queue, int* chosen) {
  const int warp = (blockIdx.x * settle_threads + threadIdx.x) / 32;
  const int lane = threadIdx.x % 32;
  const int list = warp / shares;
  if (list >= lists.count) {
    return;
  }
  const int begin = list * lists.capacity;
  const int end = lists.ends[list];
  const int span = (end - begin + shares - 1) / shares;
  const int last = min(end, begin + (warp % shares + 1) * span);
  int first = begin + warp % shares * span;
  if (first + lane < last) {
    prefetch_sample(pass, lists.rows[first + lane]);
  }
  for (; first < last; first += 32) {
    Move own{0, 0, 0, lane};
    if (const int entry = first + lane; entry < last) {
      const int ahead = lists.rows[min(entry + 32, last - 1)];
      own.row = lists.rows[entry];
      own.to = lists.candidates[entry].lone();
      own.from = pass.labels[own.row];
      prefetch_sample(pass, ahead);
      prefetch(lists.candidates + min(entry + 32, last));
      prefetch(lists.rows + min(entry + 64, last));
    }
    share_out<Lanes>(own.to < 0, own, queue, [&](const Move& move) {
      const int nearest =
          choose<Lanes>(pass, move.row, Candidates{lists.candidates[first + move.owner]});
      if (lane % Lanes == 0) {
        chosen[move.owner] = nearest;
      }
    });
    own.to = own.to < 0 ? chosen[lane] : own.to;
    share_out<Lanes>(own.to != own.from, own, queue, [&](const Move& move) {
      pass.template move_coordinates<Lanes>(move.row, move.from, move.to, tally, lane % Lanes);
    });
    if (own.to != own.from) {
      pass.move_weight_and_label(own.row, own.from, own.to, tally);
    }
  }
}

/// With `shared_cells` the sums fit shared memory.
template <class T, int Lanes>
__global__ void __launch_bounds__(settle_threads, settle_blocks)
    settle_kernel(Pass<T> pass, Lists lists, int shares, int shared_cells) {
  extern __shared__ unsigned words[];
  __shared__ Move queues[settle_threads];
  __shared__ int choices[settle_threads];
  Move* queue = queues + threadIdx.x / 32 * 32;
  int* chosen = choices + threadIdx.x / 32 * 32;
  if (!pass.status->is_running()) {
    return;
  }
  const Tally tally = pass.sums.copy(blockIdx.x % static_cast<int>(pass.sums.cells.shape[1]));
  if (shared_cells == 0) {
    return settle_list<Lanes>(pass, lists, shares, tally, queue, chosen);
  }
  const SharedTally shared{tally, words, shared_cells};
  shared.clear();
  settle_list<Lanes>(pass, lists, shares, shared, queue, chosen);
  shared.flush();
}

template <int Lanes, class T>
void settle(exec::Gpu on, const Pass<T>& pass, const Lists& lists, int multiprocessors) {
  constexpr Index most_shared_cells = 5120;
  constexpr int warps = settle_threads / 32;
  const Index cells = pass.sums.cells.strides[1];
  const auto shared_cells = static_cast<int>(cells <= most_shared_cells ? cells : 0);
  // Each block clears and flushes its shared sums, so then there is one wave of blocks.
  const int waves = shared_cells > 0 ? 1 : 4;
  const int shares =
      std::clamp(waves * multiprocessors * settle_blocks * warps / lists.count, 1, 16);
  exec::detail::launch(on, settle_kernel<T, Lanes>,
                       {divide_up(lists.count * shares, warps), settle_threads, 8 * shared_cells},
                       pass, lists, shares, shared_cells);
}

}  // namespace cupola::learn::lloyd
