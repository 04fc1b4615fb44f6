#pragma once

#include <algorithm>
#include <vector>

#include "cupola/core/portable.hpp"

namespace cupola {

/// The integers from `first` up to but not including `last`.
struct Range {
  Index first = 0;
  Index last = 0;

  Index size() const { return last - first; }
};

/// A set of integers, kept as ascending ranges that do not touch.
class RangeSet {
 public:
  const std::vector<Range>& ranges() const { return ranges_; }

  void add(Range added) {
    if (added.size() > 0) {
      const auto begin = std::ranges::lower_bound(ranges_, added.first, {}, &Range::last);
      const auto end = std::ranges::upper_bound(ranges_, added.last, {}, &Range::first);
      if (begin != end) {
        added = {std::min(added.first, begin->first), std::max(added.last, (end - 1)->last)};
      }
      ranges_.insert(ranges_.erase(begin, end), added);
    }
  }

  void remove(Range removed) {
    if (removed.size() > 0 && !ranges_.empty()) {
      std::vector<Range> kept = within({ranges_.front().first, removed.first});
      std::ranges::copy(within({removed.last, ranges_.back().last}), std::back_inserter(kept));
      ranges_ = std::move(kept);
    }
  }

  /// The parts of `wanted` that are in the set.
  std::vector<Range> within(Range wanted) const {
    std::vector<Range> parts;
    for (const Range range : ranges_) {
      const Range part{std::max(range.first, wanted.first), std::min(range.last, wanted.last)};
      if (part.size() > 0) {
        parts.push_back(part);
      }
    }
    return parts;
  }

  /// The parts of `wanted` that are not.
  std::vector<Range> gaps(Range wanted) const {
    std::vector<Range> parts;
    for (const Range part : within(wanted)) {
      if (part.first > wanted.first) {
        parts.push_back({wanted.first, part.first});
      }
      wanted.first = part.last;
    }
    if (wanted.size() > 0) {
      parts.push_back(wanted);
    }
    return parts;
  }

 private:
  std::vector<Range> ranges_;
};

}  // namespace cupola
