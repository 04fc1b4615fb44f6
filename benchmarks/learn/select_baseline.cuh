#pragma once

// The usual way to count on a GPU: a block for each feature, and a histogram in shared memory for
// each of its warps. It is given the table by columns and does nothing but count.

#include <cstdint>

namespace baseline {

constexpr int levels = 16;
constexpr int cells = levels * levels;
constexpr int warps = 8;

/// `rows` is a multiple of 16.
__global__ void __launch_bounds__(32 * warps)
    count(const std::uint8_t* columns, const std::uint8_t* pivot, int rows, unsigned* tables) {
  __shared__ unsigned tallies[warps][cells];
  for (auto& own : tallies) {
    own[threadIdx.x] = 0;
  }
  __syncthreads();
  const auto* feature = reinterpret_cast<const uint4*>(columns + std::size_t{blockIdx.x} * rows);
  unsigned* own = tallies[threadIdx.x / 32];
  for (int i = threadIdx.x; i < rows / 16; i += 32 * warps) {
    const uint4 f = feature[i];
    const uint4 s = reinterpret_cast<const uint4*>(pivot)[i];
    const unsigned joint[] = {f.x << 4 | s.x, f.y << 4 | s.y, f.z << 4 | s.z, f.w << 4 | s.w};
#pragma unroll
    for (int row = 0; row < 16; ++row) {
      atomicAdd(&own[joint[row / 4] >> 8 * (row % 4) & 255], 1U);
    }
  }
  __syncthreads();
  unsigned total = 0;
  for (const auto& tally : tallies) {
    total += tally[threadIdx.x];
  }
  tables[blockIdx.x * cells + threadIdx.x] = total;
}

}  // namespace baseline
