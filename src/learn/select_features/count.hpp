#pragma once

#include "learn/select_features/math.hpp"
#include "learn/select_features/pivot.hpp"

namespace cupola::learn::select {

/// Columns of one layout and of about one size, in a device's memory.
struct Kind {
  Array<Column> columns;
  Layout layout;
  int bits;
  Index levels;  ///< The most of any column.
  Index length;  ///< Likewise.
};

/// Brings the shelves to the queue's device, and sorts their columns into kinds.
std::vector<Kind> gather_kinds(Queue& queue, const std::vector<const Shelf*>& shelves);

struct CountJob {
  View<const Index> n_log_n;  ///< T(n) for every count.
  View<Sums> sums;            ///< By feature.
  Index buffer_bytes;
};

/// Writes the sums of each of the kind's features against the pivot and its classes.
void count(exec::Cpu on, const Kind& kind, Pivot& pivot, const CountJob& job);
void count(exec::Gpu on, const Kind& kind, Pivot& pivot, const CountJob& job);

}  // namespace cupola::learn::select
