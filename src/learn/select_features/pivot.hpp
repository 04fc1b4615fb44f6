#pragma once

// The column that every feature is counted against, in the forms that the ways of counting need.

#include <optional>

#include "learn/select_features/encode.hpp"
#include "learn/select_features/planes.hpp"

namespace cupola::learn::select {

/// A division of the packed rows into consecutive classes: the target's, or all rows as one.
struct Classes {
  std::vector<std::int32_t> starts;  ///< Each class's first row, and then the number of rows.
  Array<std::int32_t> labels;        ///< Of each row. Empty if there is one class.
  Steps steps{starts};

  Index count() const { return std::ssize(starts) - 1; }
  Index rows() const { return starts.back(); }
};

/// The rows, grouped by level of the pivot and class.
struct Groups {
  Array<std::int32_t> of_row;
  Index count = 0;      ///< Groups are numbered below this; some may be empty.
  bool direct = false;  ///< Whether a group's number is level * classes + class.
  Array<std::uint32_t> sizes;
};

/// The derived forms are made when a way of counting first asks for them.
struct Pivot {
  Classes* classes;
  Array<std::int32_t> codes;  ///< Of each row, padded to whole steps.
  Index levels;

  std::optional<Array<std::uint32_t>> masks = {};
  std::optional<Groups> groups[2] = {};  ///< By level alone, and by class too.

  /// Whether groups can be numbered directly, which a table of counts needs.
  bool is_direct(Index class_count) const {
    return levels * class_count <= lesser<Index>(2 * classes->rows() + 1024, INT32_MAX);
  }
};

template <class On>
struct PivotKernels {
  /// 0, 1, 2 and so on, as `encode` takes an order.
  static Array<std::int32_t> unsorted_order(On on, const Plan& plan);

  /// Finds the classes of a packed target, and sorts `order` by them.
  static Classes sort_by_class(On on, const Plan& plan, const PackedTable& target,
                               Array<std::int32_t>& order);

  /// Unpacks a column of a shelf. Without a shelf the pivot is constant.
  static Pivot unpack(On on, Classes& classes, const Shelf* shelf, Index column);

  static const std::uint32_t* masks(On on, Pivot& pivot);
  static const Groups& groups(On on, Pivot& pivot, bool by_class, bool with_sizes);
};

}  // namespace cupola::learn::select
