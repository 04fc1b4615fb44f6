#pragma once

#include "cupola/core/array.hpp"
#include "cupola/core/context.hpp"
#include "cupola/core/field.hpp"
#include "cupola/io/table.hpp"

namespace cupola::learn {

/// How a candidate f is scored, given the target y and the features s picked so far.
enum class Criterion {
  mrmr,  ///< I(f;y) less the mean of I(f;s).
  jmi,   ///< The sum of I(f,s;y).
  disr,  ///< The sum of I(f,s;y) / H(f,s,y).
};

constexpr std::array<const char*, 3> choices(Criterion /*unused*/) {
  return {"mrmr", "jmi", "disr"};
}

/// How a real-valued column becomes levels.
enum class Binning {
  frequency,  ///< Bins of equal count; equal values stay together.
  width,      ///< Bins of equal width between the least and the greatest finite value.
  none,       ///< Every distinct value is a level.
};

constexpr std::array<const char*, 3> choices(Binning /*unused*/) {
  return {"frequency", "width", "none"};
}

enum class Precision {
  full,   ///< Logarithms in double precision.
  fixed,  ///< Logarithms from a table of 16-bit integers; see `fixed_precision_error`.
};

constexpr std::array<const char*, 2> choices(Precision /*unused*/) {
  return {"double", "fixed"};
}

/// With `Precision::fixed`, no entropy or mutual information is further out than this, in bits.
inline constexpr double fixed_precision_error = 7.4e-4;

struct SelectOptions {
  Criterion method = Criterion::mrmr;
  Binning binning = Binning::frequency;
  int bins = 10;
  int max_levels = 0;
  Precision precision = Precision::full;

  static constexpr auto fields() {
    return std::tuple{
        Field{"method", &SelectOptions::method, "The criterion that scores a candidate."},
        Field{
            "binning", &SelectOptions::binning,
            "How real-valued columns are cut: by equal frequency, by equal width, or not at all."},
        Field{"bins", &SelectOptions::bins, "The number of bins of a real-valued column."},
        Field{"max_levels", &SelectOptions::max_levels,
              "Also bin columns of whole numbers that have more distinct values than this; 0 never "
              "does."},
        Field{"precision", &SelectOptions::precision,
              "Logarithms in double precision, or from a 16-bit table (each information term "
              "within 7.4e-4 bits)."}};
  }
};

struct Selection {
  Array<Index> indices;
  std::vector<std::string> names;
  Array<double> scores;
  Array<double> relevance;
  Array<std::int32_t> levels;
  Array<Index> binned;
  Array<double, 2> edges;
  Array<double> target_edges;
  std::string binning;
  std::string warning;
  Criterion method = Criterion::mrmr;
  Device device;

  static constexpr const char* title = "Selection";

  static constexpr auto fields() {
    return std::tuple{
        Field{"indices", &Selection::indices, "The picked columns in order, counting from 0."},
        Field{"names", &Selection::names, "The names of the picked columns."},
        Field{"scores", &Selection::scores, "Each pick's score when it was picked, in bits."},
        Field{"relevance", &Selection::relevance,
              "Every column's mutual information with the target, in bits."},
        Field{"levels", &Selection::levels, "The number of levels found in every column."},
        Field{"binned", &Selection::binned, "The columns that were cut into bins."},
        Field{"edges", &Selection::edges,
              "For each binned column, the least value of each bin after the first, padded with "
              "infinity."},
        Field{"target_edges", &Selection::target_edges,
              "The same for the target; empty if it was not binned."},
        Field{"binning", &Selection::binning, "What was binned and how; empty if nothing was."},
        Field{"warning", &Selection::warning,
              "Names a target or pick with too many levels to trust; otherwise empty."},
        Field{"method", &Selection::method, "The criterion used."},
        Field{"device", &Selection::device, "Where it ran."}};
  }
};

/// Picks `k` columns of `features` one at a time, each the best by an information criterion as
/// FEAST defines it (Brown, Pocock, Zhao and Lujan 2012); ties go to the lowest index.
/// `target` is one column. Whole numbers and categories are levels, real values are binned, and
/// missing values are a level of their own.
Selection select_features(Context& context, const io::Table& features, const io::Table& target,
                          Index k, const SelectOptions& options = {});

}  // namespace cupola::learn
