#pragma once

// Feature selection straight from the definitions, on columns that are levels already.

#include <algorithm>
#include <cmath>
#include <vector>

#include "cupola/learn/select_features.hpp"

namespace cupola::learn::oracle {

using Levels = std::vector<std::int32_t>;

/// The joint entropy of up to three columns, whose levels are within 2^20 of zero.
inline double entropy(std::initializer_list<const Levels*> columns) {
  std::vector<std::uint64_t> keys((*columns.begin())->size());
  for (const Levels* column : columns) {
    for (std::size_t row = 0; row < keys.size(); ++row) {
      keys[row] = keys[row] << 21 | static_cast<std::uint64_t>((*column)[row] + (1 << 20));
    }
  }
  std::ranges::sort(keys);
  long double sum = 0;
  for (auto first = keys.begin(); first != keys.end();) {
    const auto last = std::upper_bound(first, keys.end(), *first);
    const double share = static_cast<double>(last - first) / static_cast<double>(keys.size());
    sum -= share * std::log2(share);
    first = last;
  }
  return static_cast<double>(sum);
}

inline double mutual(const Levels& a, const Levels& b) {
  return entropy({&a}) + entropy({&b}) - entropy({&a, &b});
}

inline double term(Criterion method, const Levels& f, const Levels& s, const Levels& y) {
  if (method == Criterion::mrmr) {
    return mutual(f, s);
  }
  const double all = entropy({&f, &s, &y});
  const double joint = entropy({&f, &s}) + entropy({&y}) - all;
  return method == Criterion::jmi ? joint : joint / all;
}

struct Picks {
  std::vector<Index> indices;
  std::vector<double> scores;
  std::vector<double> relevance;
};

inline Picks select(const std::vector<Levels>& columns, const Levels& y, Index k,
                    Criterion method) {
  Picks picks;
  for (const Levels& column : columns) {
    picks.relevance.push_back(mutual(column, y));
  }
  std::vector<double> totals(columns.size());
  std::vector<double> scores = picks.relevance;
  for (Index picked = 0; picked < k; ++picked) {
    for (std::size_t f = 0; picked > 0 && f < columns.size(); ++f) {
      totals[f] += term(method, columns[f], columns[picks.indices.back()], y);
      scores[f] = method == Criterion::mrmr
                      ? picks.relevance[f] - totals[f] / static_cast<double>(picked)
                      : totals[f];
    }
    for (const Index f : picks.indices) {
      scores[f] = -HUGE_VAL;
    }
    const double best = std::ranges::max(scores);
    const auto first = std::ranges::find_if(scores, [&](double s) { return s >= best - 1e-12; });
    picks.indices.push_back(first - scores.begin());
    picks.scores.push_back(*first);
  }
  return picks;
}

}  // namespace cupola::learn::oracle
