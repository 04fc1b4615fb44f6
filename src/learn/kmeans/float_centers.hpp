#pragma once

// The centres as the CPU scores them, and the bounds on what float32 gets wrong.

#include <algorithm>
#include <vector>

#include "learn/kmeans/screen.hpp"

namespace cupola::learn::lloyd {

class FloatCenters {
 public:
  static constexpr Index panel = 64;  ///< This many centres lie side by side in each column.

  /// `before` holds the centres of the last pass, if there was one.
  FloatCenters(View<const double, 2> centers, Frame frame, const std::vector<double>& before);

  /// Of a centre's first coordinate among the `cells`.
  static Index place(Index center, Index columns) {
    return center / panel * panel * columns + center % panel;
  }

  float error_of(float squared_norm) const { return error_.most * squared_norm + error_.floor; }

  /// A lower bound on the difference of two distances, from their scores.
  float gap(float squared_norm, float best, float second) const {
    const double error = 4.0 * error_of(squared_norm);
    const double upper = squared_norm + error + 2.0 * best;
    const double lower = squared_norm - error + 2.0 * second - 4.0 * greatest_error_;
    return static_cast<float>(std::sqrt(greater(lower, 0.0)) - std::sqrt(greater(upper, 0.0)));
  }

  Index count;
  Index padded;
  double scale;
  const float* cells = nullptr;
  const float* biases = nullptr;  ///< |c|^2 / 2 + e(c); infinite in the padding.
  std::vector<float> closing;     ///< How much a gap of each cluster's samples may have closed.
  Margin margin{{1, 1, 0}, 0, 0};
  bool overflow = false;  ///< A centre is too remote for float32.

 private:
  void measure_moves(View<const double, 2> centers, const std::vector<double>& before);

  ScoreError error_;
  float greatest_error_ = 0;
  Array<float> storage_;
};

template <class T>
struct Search {
  const Pass<T>& pass;
  const FloatCenters& centers;
  std::int32_t* nearest;
  float* gaps;

  /// Narrows the sample's gap by the centres' last moves, and says whether any is left.
  bool is_settled(Index row) const {
    constexpr float rounding_down = 1 - 0x1p-22F;
    if (centers.closing.empty()) {
      return false;
    }
    gaps[row] = gaps[row] * rounding_down - centers.closing[nearest[row]];
    return gaps[row] > 0;
  }
};

}  // namespace cupola::learn::lloyd
