#pragma once

// The steps of k-means, each built for both processors and for float and double samples.

#include "cupola/learn/kmeans.hpp"
#include "learn/kmeans/samples.hpp"
#include "learn/kmeans/screen.hpp"

namespace cupola::learn::lloyd {

/// The bits of a sample's term in each limb of the sums, such that all the samples' terms fit.
inline int limb_bits(Index rows) {
  return lesser(50, 61 - std::ilogb(static_cast<double>(rows)));
}

template <class On, class T>
struct Survey {
  /// A contiguous copy of a matrix on this device.
  static Array<T, 2> by_rows(On on, View<const T, 2> matrix);

  static Array<double, 2> gather(On on, Samples<T>& samples, const Array<Index>& rows);

  /// Each column's median among a few rows, which an outlier does not drag away.
  static Array<double> origin(On on, Samples<T>& samples);

  /// The greatest distance of a coordinate from the origin's; infinite if any is not finite.
  static double greatest_offset(On on, Samples<T>& samples, const double* origin);

  /// The mean of the columns' weighted variances.
  static double variance(On on, Samples<T>& samples, const double* origin);
};

/// Each returns the rows of `k` samples. Draws of different `stream` are independent.
template <class On, class T>
struct Seeds {
  static Array<Index> at_random(On on, Samples<T>& samples, Index k, Index seed, Index stream);
  static Array<Index> plus_plus(On on, Samples<T>& samples, Frame frame, Index k, Index seed,
                                Index stream);
};

/// The draws for each centre of `plus_plus`.
inline Index trial_count(Index k) {
  return 2 + static_cast<Index>(std::log(static_cast<double>(k)));
}

/// The most that `plus_plus` allocates for each sample.
inline Index seeding_bytes(Index columns, Index k) {
  return 4 * (columns + trial_count(k)) + 32;
}

struct Limits {
  int iterations = 0;
  double shift = 0;            ///< Of the centres' squared moves, summed.
  double greatest_weight = 1;  ///< Of a sample.
};

template <class On, class T>
struct Lloyd {
  static Clustering run(On on, Samples<T>& samples, Frame frame, const Array<double, 2>& start,
                        Limits limits);
};

}  // namespace cupola::learn::lloyd
