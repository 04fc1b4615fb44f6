#pragma once

// Counting columns that are stored as planes, against a pivot that is stored as one mask a level.
//
// The count of rows where the mask and a set of planes are all 1 takes an AND and a popcount. Those
// counts, for every set, give the table by inclusion and exclusion, so no code is ever decoded.

#include "cupola/exec/backend.hpp"
#include "learn/select_features/steps.hpp"

namespace cupola::learn::select {

struct PlaneJob {
  View<const Column> columns;  ///< All of `planes` planes.
  int planes;
  int levels;                  ///< Of the tables.
  const std::uint32_t* masks;  ///< By step, level of the pivot, and run.
  int pivot_levels;
  int classes;
  std::uint32_t* tables;  ///< By column, code, level of the pivot, and class. Counts are added.
  View<const Span> spans = {};  ///< Each back end chooses its own.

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

void count_planes(exec::Cpu on, PlaneJob job, Steps& steps);
void count_planes(exec::Gpu on, PlaneJob job, Steps& steps);

}  // namespace cupola::learn::select
