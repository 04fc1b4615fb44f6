#pragma once

// Counting columns that are stored as planes, against a pivot that is stored as one mask a level.
//
// The count of rows where the mask and a set of planes are all 1 takes an AND and a popcount. Those
// counts, for every set, give the table by inclusion and exclusion, so no code is ever decoded.

#include "cupola/exec/backend.hpp"
#include "learn/select_features/packed.hpp"

namespace cupola::learn::select {

inline constexpr int most_planes = 4;

/// Consecutive steps of one class. A step that two classes share is in a span of each, with masks
/// that hide the other's rows.
struct Span {
  std::int32_t label;  ///< The class.
  std::int32_t first_step;
  std::int32_t first_mask;
  std::int32_t steps;
};

struct PlaneJob {
  View<const Column> columns;  ///< All of `planes` planes.
  int planes;
  int levels;  ///< Of the tables.
  View<const Span> spans;
  const std::uint32_t* masks;  ///< By step of a span, level of the pivot, and run.
  int pivot_levels;
  int classes;
  std::uint32_t* tables;  ///< By column, code, level of the pivot, and class. Counts are added.

  CUPOLA_FN std::uint32_t& cell(Index column, int code, int pivot_level, int label) const {
    return tables[((column * levels + code) * pivot_levels + pivot_level) * classes + label];
  }
};

/// From the rows in which at least the bits of each index are set, to those with just that code.
template <int Planes, class Count>
CUPOLA_FN void exclude_supersets(Count (&counts)[1 << Planes]) {
  CUPOLA_UNROLL
  for (int plane = 0; plane < Planes; ++plane) {
    CUPOLA_UNROLL
    for (int code = 0; code < 1 << Planes; ++code) {
      if ((code >> plane & 1) == 0) {
        counts[code] -= counts[code | 1 << plane];
      }
    }
  }
}

/// The most levels for which `count_planes` beats a histogram of bytes here; 0 if it cannot run.
int plane_levels(exec::Cpu on);
int plane_levels(exec::Gpu on);

void count_planes(exec::Cpu on, const PlaneJob& job);
void count_planes(exec::Gpu on, const PlaneJob& job);

}  // namespace cupola::learn::select
