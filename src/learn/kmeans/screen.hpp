#pragma once

// The tuned assignments. Both score every centre in low precision, and measure exactly only those
// that `Margin` cannot rule out.

#include "cupola/exec/backend.hpp"
#include "learn/kmeans/math.hpp"

namespace cupola::learn::lloyd {

/// What the CPU remembers from one pass to the next.
struct Bounds {
  Array<float> gaps;            ///< By how much each sample's centre was nearer than any other.
  std::vector<double> centers;  ///< As they were.
};

/// Brings `nearest` up to date, which only this may change between the passes of a run.
template <class T>
void find_nearest(exec::Cpu on, const Pass<T>& pass, std::int32_t* nearest, Bounds& bounds);

/// A batch in half precision, and the GPU's other buffers.
struct HalfCopy {
  Index first = -1;  ///< Of the batch that it holds.
  std::shared_ptr<std::byte> points;
  std::shared_ptr<std::byte> errors;
  std::shared_ptr<std::byte> centers;
  std::shared_ptr<std::byte> lists;
};

bool has_tensor_cores(exec::Gpu on, Index clusters);

/// Moves every sample of the batch to its nearest centre.
template <class T>
void assign_on_tensor_cores(exec::Gpu on, const Pass<T>& pass, HalfCopy& copy);

/// A copy's columns are padded to 16, 32, 64 or a multiple of 128.
constexpr Index half_columns(Index columns) {
  return round_up(columns, columns <= 32 ? 16 : columns <= 64 ? 64 : 128);
}

/// What a `HalfCopy` takes for each sample.
constexpr Index half_copy_bytes(Index columns) {
  return 2 * half_columns(columns) + 24;
}

}  // namespace cupola::learn::lloyd
