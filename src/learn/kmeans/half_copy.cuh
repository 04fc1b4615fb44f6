#pragma once

// Rounds the samples and the centres to half precision, and bounds what that costs their scores.

#include <cuda_fp16.h>

#include "learn/kmeans/math.hpp"
#include "learn/kmeans/tensor_cores.cuh"

namespace cupola::learn::lloyd {

constexpr unsigned all_lanes = 0xFFFFFFFF;

/// The reach becomes this, so a centre may be 8 times as far out before it overflows.
constexpr double half_reach = 0x1p13;

/// A vector v is rounded by r(v), so x.c is out by at most |r(x)| |c| + |x| |r(c)|. For any b that
/// is below e(x) + e(c), with e(v) = (b |v|^2 + |r(v)|^2 / b) / 2; the usual |r(v)| / |v| is the
/// best b. The tensor cores truncate their sums, which adds a unit in the last place for each term.
class HalfError {
 public:
  CUPOLA_FN explicit HalfError(int padded_columns) : columns_(static_cast<float>(padded_columns)) {}

  CUPOLA_FN float of(float squared_norm, float squared_rounding) const {
    return least() * squared_norm + per_rounding * squared_rounding + floor;
  }

  /// Of a score that `shift` was taken from.
  CUPOLA_FN float of_shift(float shift) const { return summing() * shift; }

  /// A coordinate is rounded by at most 2^-11 of itself, or by 2^-25.
  CUPOLA_FN ScoreError bounds() const {
    return {least(), of(1, 0x1p-22F), of(0, columns_ * 0x1p-50F)};
  }

 private:
  static constexpr float balance = 0x1p-12F;
  static constexpr float safety = 1.02F;  // For the rounding of the bound itself.
  static constexpr float per_rounding = safety / balance / 2;
  static constexpr float floor = 0x1p-30F;

  CUPOLA_FN float summing() const { return safety * (1.125F * columns_ + 16) * 0x1p-23F; }
  CUPOLA_FN float least() const { return safety * balance / 2 + summing(); }

  float columns_;
};

/// A lane's part of one vector.
struct Rounded {
  float squared_norm = 0;
  float squared_rounding = 0;

  /// Four coordinates from `first`, relative to the origin; those past the end are 0.
  template <class T>
  __device__ uint2 take(const T* vector, int first, int columns, const double* origin,
                        double scale) {
    float values[4];
#pragma unroll
    for (int place = 0; place < 4; ++place) {
      const int column = first + place;
      values[place] =
          column < columns ? static_cast<float>((vector[column] - origin[column]) * scale) : 0;
    }
    return {pair(values[0], values[1]), pair(values[2], values[3])};
  }

  __device__ void join(int lanes) {
    for (int other = 1; other < lanes; other *= 2) {
      squared_norm += __shfl_xor_sync(all_lanes, squared_norm, other);
      squared_rounding += __shfl_xor_sync(all_lanes, squared_rounding, other);
    }
  }

 private:
  __device__ unsigned pair(float low, float high) {
    const __half2 halves = __floats2half2_rn(low, high);
    const float2 back = __half22float2(halves);
    squared_norm += low * low + high * high;
    squared_rounding += (low - back.x) * (low - back.x) + (high - back.y) * (high - back.y);
    return copy_bits<unsigned>(halves);
  }
};

/// A warp takes 32 rows. `points` is by warp, step, half and lane; rows past the end repeat the
/// last.
template <class T>
__global__ void round_points_kernel(Pass<T> pass, int steps, uint4* points, float* errors) {
  const Index thread = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  const int lane = threadIdx.x % 32;
  const double scale = half_reach / pass.frame.reach;
  Rounded rows[4];
  for (int step = 0; step < steps; ++step) {
    uint2 parts[4];
#pragma unroll
    for (int row = 0; row < 4; ++row) {
      const T* point = pass.point(lesser(thread / 4 * 4 + row, pass.rows() - 1));
      parts[row] = rows[row].take(point, step * step_columns + lane % 4 * 4, pass.columns(),
                                  pass.frame.origin, scale);
    }
    uint4* halves = points + (thread / 32 * steps + step) * 64 + lane;
    halves[0] = {parts[0].x, parts[1].x, parts[0].y, parts[1].y};
    halves[32] = {parts[2].x, parts[3].x, parts[2].y, parts[3].y};
  }
#pragma unroll
  for (int row = 0; row < 4; ++row) {
    rows[row].join(4);
    if (row == lane % 4) {
      errors[thread] =
          HalfError(steps * step_columns).of(rows[row].squared_norm, rows[row].squared_rounding);
    }
  }
}

struct CenterSize {
  float squared_norm;
  float error;  ///< Infinite if the centre overflowed.
};

/// A warp takes a centre. Those that pad the last tile score infinity.
template <int Steps>
__global__ void round_centers_kernel(View<const double, 2> centers, Frame frame, int tile_slices,
                                     Slice<Steps>* slices, CenterSize* sizes) {
  const int center = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  const int lane = threadIdx.x % 32;
  const bool is_real = center < centers.shape[0];
  const int columns = is_real ? static_cast<int>(centers.shape[1]) : 0;
  const int eight = center % 16 / 2;
  const int quad_lane = center % tile_centers / 16;
  const int of_eight = 2 * quad_lane + center % 2;
  Slice<Steps>* tile = slices + Index{center / tile_centers} * tile_slices;
  Rounded rounded;
  for (int step = lane / 4; step < tile_slices * Steps; step += 8) {
    const uint2 part = rounded.take(&centers(center, 0), step * step_columns + lane % 4 * 4,
                                    columns, frame.origin, -half_reach / frame.reach);
    auto& pairs = tile[step / Steps].pairs[step % Steps][eight];
    pairs[0][of_eight][lane % 4] = part.x;
    pairs[1][of_eight][lane % 4] = part.y;
  }
  rounded.join(32);
  const float error = HalfError(tile_slices * Steps * step_columns)
                          .of(rounded.squared_norm, rounded.squared_rounding);
  if (lane < 2) {
    float* biases = &tile->biases[eight][quad_lane].x;
    biases[2 * lane + center % 2] = is_real ? rounded.squared_norm / 2 + error : HUGE_VALF;
    sizes[center] = {rounded.squared_norm, isnan(error) ? HUGE_VALF : error};
  }
}

}  // namespace cupola::learn::lloyd
