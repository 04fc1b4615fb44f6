#pragma once

#include <map>
#include <vector>

#include "learn/select_features/packed.hpp"

namespace cupola::learn::select {

/// A step of the planes, and the rows of the one class that its masks show.
struct MaskStep {
  std::int32_t step;
  std::int32_t first_row;
  std::int32_t last_row;
};

/// Consecutive steps of one class.
struct Span {
  std::int32_t label;  ///< The class.
  std::int32_t first_step;
  std::int32_t first_mask;
  std::int32_t steps;
};

/// The steps of each class in turn. One that two classes share is listed for both.
class Steps {
 public:
  /// `starts` has each class's first row, and then the number of rows.
  explicit Steps(const std::vector<std::int32_t>& starts);

  /// The most levels of a pivot for which masks cost less than decoding the planes. It is 0, and
  /// there are no steps, if the classes are tiny.
  Index most_levels() const { return most_levels_; }

  Index size() const { return list_.size(); }
  const Array<MaskStep>& list() const { return list_; }

  /// The most even division into at most `wanted` spans, or into one for each class.
  const Array<Span>& spans(Index wanted);

 private:
  Index most_levels_ = 0;
  std::vector<Span> classes_;
  Array<MaskStep> list_;
  std::map<Index, Array<Span>> divisions_;
};

}  // namespace cupola::learn::select
