#pragma once

// Every entropy here comes from a table of counts n that add up to N:
//   H = (T(N) - sum of T(n)) / N,  where T(n) = n log2 n.
// T is held as an integer, so sums are exact and the same in any order.

#include <cmath>

#include "cupola/learn/select_features.hpp"

namespace cupola::learn::select {

/// Sums of T for one feature f, against the last pick s and the target y.
struct Sums {
  Index pair = 0;      ///< Over the table of (f, s).
  Index triple = 0;    ///< Over the table of (f, s, y).
  Index occupied = 0;  ///< Cells of (f, s) that are not empty; kept only for a constant s.

  CUPOLA_FN friend Sums operator+(const Sums& a, const Sums& b) {
    return {a.pair + b.pair, a.triple + b.triple, a.occupied + b.occupied};
  }
};

/// Fixed precision looks a logarithm up by the top bits of its argument, rounded, and the table
/// holds 16 bits after the point. So it is out by at most log2(1 + 2^-13) + 2^-17 = 1.84e-4; an
/// information term has four such parts.
inline constexpr int fixed_lookup_bits = 12;
inline constexpr int fixed_fraction_bits = 16;

/// The bits after the point in T, for a table of `rows` samples.
inline int fraction_bits(Precision precision, Index rows) {
  const auto total = static_cast<double>(rows);
  const int whole_bits = std::ilogb(total * std::log2(total) + 1) + 1;
  return precision == Precision::fixed ? fixed_fraction_bits : 62 - whole_bits;
}

/// T(n), in units of 2^-fraction.
CUPOLA_FN inline Index n_log_n(Index n, Precision precision, int fraction) {
  if (n < 2) {
    return 0;
  }
  const auto count = static_cast<double>(n);
  if (precision == Precision::full) {
    return llrint(ldexp(count * log2(count), fraction));
  }
  const int exponent = ilogb(count);
  const double leading = rint(ldexp(count, fixed_lookup_bits - exponent));
  const Index entry = llrint(ldexp(log2(ldexp(leading, -fixed_lookup_bits)), fraction));
  return n * ((Index{exponent} << fraction) + entry);
}

/// Turns sums of T into bits.
struct Information {
  Index all;     ///< T(N).
  Index target;  ///< The sum over the classes of y.
  double unit;   ///< One integer step, over N.

  CUPOLA_FN double entropy(Index sum) const { return static_cast<double>(all - sum) * unit; }

  /// I(a;b), from the sums of a, of b and of both. Rounding must not take it below zero.
  CUPOLA_FN double mutual(Index a, Index b, Index both) const {
    return static_cast<double>(greater<Index>((all - a) - (b - both), 0)) * unit;
  }

  /// I(f,s;y), which for a constant s is the relevance of f.
  CUPOLA_FN double about_target(const Sums& sums) const {
    return mutual(target, sums.pair, sums.triple);
  }

  /// What the last pick adds to a feature's running total. `alone` and `pick_alone` are the sums
  /// of f and of s by themselves.
  CUPOLA_FN double term(Criterion criterion, const Sums& sums, Index alone,
                        Index pick_alone) const {
    if (criterion == Criterion::mrmr) {
      return mutual(alone, pick_alone, sums.pair);
    }
    // H(f,s,y) is positive because the target is not constant.
    const double joint = about_target(sums);
    return criterion == Criterion::jmi ? joint : joint / greater(entropy(sums.triple), unit);
  }
};

/// A candidate's score, from the total of its terms for `picked` picks.
CUPOLA_FN inline double score(Criterion criterion, double relevance, double total, Index picked) {
  return criterion == Criterion::mrmr ? relevance - total / static_cast<double>(picked) : total;
}

/// Scores that are equal on paper may come from different tables and differ by rounding.
CUPOLA_FN inline bool ties_with(double candidate, double best) {
  return candidate >= best - 1e-12 * greater(1.0, fabs(best));
}

}  // namespace cupola::learn::select
