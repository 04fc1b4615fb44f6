#pragma once

// From a column's values to its levels.

#include <cfloat>
#include <cmath>
#include <limits>
#include <type_traits>

#include "cupola/learn/select_features.hpp"
#include "learn/select_features/packed.hpp"

namespace cupola::learn::select {

template <class V>
CUPOLA_FN bool is_missing(V value) {
  if constexpr (std::is_floating_point_v<V>) {
    return value != value;  // NOLINT(misc-redundant-expression): true of NaN alone.
  } else {
    return false;
  }
}

/// How the columns of one type become levels.
struct Rule {
  Binning binning = Binning::frequency;
  int bins = 0;
  int max_levels = 0;
  double whole_limit = 0;  ///< Past this the source type has no fractions, so "whole" says nothing.

  /// A column with more distinct values than this is binned.
  CUPOLA_FN Index most_distinct(bool whole) const {
    if (binning == Binning::none || (whole && max_levels == 0)) {
      return INT32_MAX;
    }
    return whole ? greater(bins, max_levels) : bins;
  }
};

/// What one pass over a column shows. An empty survey has `low` above `high`.
template <class V>
struct Survey {
  V low = std::numeric_limits<V>::max();
  V high = std::numeric_limits<V>::lowest();
  std::int32_t missing = 0;     ///< Whether any value is.
  std::int32_t fractional = 0;  ///< Whether any is not a whole number.

  CUPOLA_FN void add(V value, double whole_limit) {
    low = lesser(low, value);  // Both keep their first argument against NaN.
    high = greater(high, value);
    if constexpr (std::is_floating_point_v<V>) {
      const V size = fabs(value);
      missing |= is_missing(value);
      fractional |=
          (size > static_cast<V>(whole_limit)) | (size > rint(size)) | (size < rint(size));
    }
  }

  CUPOLA_FN friend Survey operator+(const Survey& a, const Survey& b) {
    return {lesser(a.low, b.low), greater(a.high, b.high), a.missing | b.missing,
            a.fractional | b.fractional};
  }

  /// How many whole numbers lie from `low` to `high`, or 0 if that is not from 1 to `most`.
  CUPOLA_FN int span(int most) const {
    if (fractional != 0 || high < low) {
      return 0;
    }
    using Wide = std::conditional_t<std::is_floating_point_v<V>, double, std::uint64_t>;
    const Wide distance = static_cast<Wide>(high) - static_cast<Wide>(low);
    return distance < static_cast<Wide>(most) ? static_cast<int>(distance) + 1 : 0;
  }
};

/// Whole numbers in a span this short are coded by subtraction, however few of them occur.
inline constexpr int short_span = 16;

/// Maps a column's values to codes: by subtracting `low`, or by their place among `bounds`.
/// Missing values come last.
template <class V>
struct Coding {
  V low = 0;
  const V* bounds = nullptr;  ///< The least value of each level after the first.
  std::int32_t values = 0;    ///< Levels, not counting the one for missing values.
  bool decided = false;       ///< False until the column has been sorted, if it has to be.
  bool missing = false;
  bool whole = false;
  bool binned = false;

  /// Decided if the survey shows a span of at most `most` that need not be binned.
  CUPOLA_FN static Coding from(const Survey<V>& survey, const Rule& rule, int most) {
    const int span = survey.span(static_cast<int>(lesser<Index>(most, rule.most_distinct(true))));
    return {survey.low, nullptr, span, span > 0, survey.missing != 0, survey.fractional == 0,
            false};
  }

  CUPOLA_FN Index levels() const { return Index{values} + (missing ? 1 : 0); }

  /// The code of one value.
  CUPOLA_FN std::int32_t encode(V value) const {
    if (bounds == nullptr || is_missing(value)) {
      return subtract(value);
    }
    return static_cast<std::int32_t>(
        partition_point(0, values - 1, [&](Index i) { return bounds[i] <= value; }));
  }

  CUPOLA_FN std::int32_t subtract(V value) const {
    const V offset = is_missing(value) ? static_cast<V>(values) : static_cast<V>(value - low);
    return static_cast<std::int32_t>(offset);
  }

  /// The codes of a run, where there are no bounds.
  CUPOLA_FN Run<std::uint8_t> subtract(const Run<V>& cells) const {
    if constexpr (sizeof(V) == 1) {
      auto quads = copy_bits<Quads>(cells);
      for (std::uint32_t& word : quads.word) {
        word -= low * 0x01010101U;  // No byte borrows, since `low` is the least.
      }
      return copy_bits<Run<std::uint8_t>>(quads);
    } else {
      Run<std::uint8_t> codes;
      CUPOLA_VECTORISE
      for (int i = 0; i < run_rows; ++i) {
        codes.cell[i] = static_cast<std::uint8_t>(subtract(cells.cell[i]));
      }
      return codes;
    }
  }

  /// The codes of a run, where there are bounds. All its cells take each step together.
  template <class Cell>
  CUPOLA_FN Run<std::int32_t> search(const Run<Cell>& cells) const {
    Run<std::int32_t> codes{};
    if (values <= short_span) {
      for (int level = 1; level < values; ++level) {
        const V bound = bounds[level - 1];
        CUPOLA_VECTORISE
        for (int i = 0; i < run_rows; ++i) {
          codes.cell[i] += cells.cell[i] >= bound ? 1 : 0;
        }
      }
    } else {
      for (int left = values; left > 1; left -= left / 2) {
        CUPOLA_UNROLL
        for (int i = 0; i < run_rows; ++i) {
          const bool above = cells.cell[i] >= bounds[codes.cell[i] + left / 2 - 1];
          codes.cell[i] += left / 2 & -static_cast<int>(above);
        }
      }
    }
    CUPOLA_VECTORISE
    for (int i = 0; i < run_rows; ++i) {
      codes.cell[i] = is_missing(cells.cell[i]) ? values : codes.cell[i];
    }
    return codes;
  }
};

/// A column in ascending order, without its missing values. `zeros` more zeros than are stored
/// stand at `zeros_at`.
template <class V>
struct Sorted {
  const V* stored;
  Index count;  ///< With those zeros.
  Index zeros = 0;
  Index zeros_at = 0;

  CUPOLA_FN V operator[](Index rank) const {
    if (rank < zeros_at) {
      return stored[rank];
    }
    return rank < zeros_at + zeros ? V{0} : stored[rank - zeros];
  }

  /// The first rank with a greater value.
  CUPOLA_FN Index end_of_equals(Index rank) const {
    const V value = (*this)[rank];
    return nearby_partition_point(rank + 1, count, [&](Index i) { return (*this)[i] <= value; });
  }

  /// The first rank whose value is at least `bound`.
  CUPOLA_FN Index first_from(V bound) const {
    return partition_point(0, count, [&](Index i) { return (*this)[i] < bound; });
  }
};

/// The rank at which bin `bin` starts. Equal values go together to the bin of their middle rank,
/// so a value that fills most of a column never swallows the rest.
template <class V>
CUPOLA_FN Index frequency_cut(const Sorted<V>& sorted, int bin, int bins) {
  const Index rank = bin * sorted.count / bins;
  const Index first = sorted.first_from(sorted[rank]);
  const Index last = sorted.end_of_equals(rank);
  return (first + last) * bins >= Index{2} * bin * sorted.count ? first : last;
}

template <class V>
CUPOLA_FN Index width_cut(const Sorted<V>& sorted, int bin, int bins) {
  // Integers count from the least, so that large ones stay distinct. Real numbers are halved, so
  // that their difference cannot overflow.
  const auto place = [&](Index rank) {
    if constexpr (std::is_integral_v<V>) {
      return static_cast<double>(static_cast<std::uint64_t>(sorted[rank]) -
                                 static_cast<std::uint64_t>(sorted[0]));
    } else {
      return static_cast<double>(sorted[rank]) / 2;
    }
  };
  const auto first_from = [&](double bound) {
    return partition_point(0, sorted.count, [&](Index rank) { return place(rank) < bound; });
  };
  const double low = place(first_from(-DBL_MAX));
  const double high = place(first_from(DBL_MAX) - 1);
  // Kept from fusing with the sum, which only some processors would do.
  const volatile double offset = bin * ((high - low) / bins);
  return first_from(low + offset);
}

/// Decides `coding` from the sorted column, writing its bounds to room for `sorted.count` values
/// or, if that is less, for as many as are distinct.
template <class V>
CUPOLA_FN void find_levels(const Sorted<V>& sorted, const Rule& rule, V* bounds,
                           Coding<V>& coding) {
  coding.bounds = bounds;
  coding.decided = true;
  coding.values = 0;
  const Index most = rule.most_distinct(coding.whole);
  Index rank = 0;
  for (; rank < sorted.count && coding.values < most; rank = sorted.end_of_equals(rank)) {
    if (coding.values++ > 0) {
      bounds[coding.values - 2] = sorted[rank];
    }
  }
  coding.binned = rank < sorted.count;
  if (coding.binned) {
    coding.values = 1;
    Index previous = 0;
    for (int bin = 1; bin < rule.bins; ++bin) {
      const Index cut = rule.binning == Binning::width ? width_cut(sorted, bin, rule.bins)
                                                       : frequency_cut(sorted, bin, rule.bins);
      if (cut > previous && cut < sorted.count) {
        bounds[coding.values++ - 1] = sorted[cut];
        previous = cut;
      }
    }
  }
}

/// Edge `edge` of a binned column, as the result reports it.
template <class V>
CUPOLA_FN double reported_edge(const Coding<V>& coding, Index edge) {
  return edge + 1 < coding.values ? static_cast<double>(coding.bounds[edge]) : HUGE_VAL;
}

}  // namespace cupola::learn::select
