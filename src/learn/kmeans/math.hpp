#pragma once

#include <cmath>

#include "cupola/core/view.hpp"

namespace cupola::learn::lloyd {

/// The terms of the squared distance in columns `first`, `first + step` and so on.
template <class T>
CUPOLA_FN double squared_distance(const T* point, const double* center, int columns, int first = 0,
                                  int step = 1) {
  double total = 0;
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
  for (int column = first; column < columns; column += step) {
    const double difference = point[column] - center[column];
    total += difference * difference;
  }
  return total;
}

/// The nearest of the centres offered, in any order; ties go to the lowest.
struct Nearest {
  double distance = HUGE_VAL;
  std::int32_t center = INT32_MAX;

  CUPOLA_FN void offer(std::int32_t other, double other_distance) {
    if (other_distance < distance || (other_distance == distance && other < center)) {
      distance = other_distance;
      center = other;
    }
  }
};

/// A point amid the samples, and a power of two above any of their coordinates' distances from it.
/// Whatever is rounded is first taken relative to these, so an offset or a scale costs no accuracy.
struct Frame {
  const double* origin = nullptr;
  double reach = 1;
};

/// Some of a sample's terms in the sums, in columns `first`, `first + Step` and so on. A GPU works
/// on several together, so that their latencies overlap.
template <class Number, int Count, int Step>
struct Terms {
  int first;
  Number amounts[Count];
};

/// One copy of the `Sums`. On the CPU it belongs to one thread.
struct Tally {
  unsigned long long* high;
  unsigned long long* low;
  int pitch;

  template <int Count, int Step>
  CUPOLA_FN void add(int cluster, const Terms<Index, Count, Step>& terms, int sign) const {
    unsigned long long* cells = high + Index{cluster} * pitch + terms.first;
    CUPOLA_UNROLL
    for (int term = 0; term < Count; ++term) {
      const auto amount = copy_bits<unsigned long long>(sign * terms.amounts[term]);
#ifdef __CUDA_ARCH__
      atomicAdd(cells + term * Step, amount);
#else
      cells[term * Step] += amount;
#endif
    }
  }

  CUPOLA_FN Tally second_limb() const { return {low, nullptr, pitch}; }
};

/// Each cluster's weighted sum of coordinates and then its weight, in fixed point. Integers add in
/// any order to the same bits, and a sample that leaves takes away exactly what it brought, so only
/// those that move are visited. A second limb holds what the first rounds off, which for float32
/// is seldom anything. Threads spread over several copies.
struct Sums {
  View<unsigned long long, 4> cells;  ///< By limb, copy, cluster and column.
  double coordinate_scale = 1;        ///< All three are powers of two.
  double weight_scale = 1;
  double limb_scale = 1;  ///< No amount is larger, and it is at most 2^50.

  CUPOLA_FN Tally copy(Index number) const {
    return {&cells(0, number, 0, 0), &cells(1, number, 0, 0), static_cast<int>(cells.shape[3])};
  }

  /// Moves scaled terms from one cluster, or from none if `from` is negative, to another.
  template <class AnyTally, int Count, int Step>
  CUPOLA_FN void move(const AnyTally& tally, int from, int to,
                      Terms<double, Count, Step> terms) const {
    if (move_whole_parts(tally, from, to, terms)) {
      CUPOLA_UNROLL
      for (double& amount : terms.amounts) {
        amount *= limb_scale;
      }
      move_whole_parts(tally.second_limb(), from, to, terms);
    }
  }

  /// Leaves the fractions, and says whether there are any.
  template <class AnyTally, int Count, int Step>
  CUPOLA_FN static bool move_whole_parts(const AnyTally& tally, int from, int to,
                                         Terms<double, Count, Step>& terms) {
    // Adding this rounds to a whole number and leaves it in the low bits, with no slow conversion.
    constexpr double rounder = 0x1.8p52;
    Terms<Index, Count, Step> whole{terms.first, {}};
    bool has_fraction = false;
    CUPOLA_UNROLL
    for (int term = 0; term < Count; ++term) {
      const double shifted = terms.amounts[term] + rounder;
      whole.amounts[term] = copy_bits<Index>(shifted) - copy_bits<Index>(rounder);
      terms.amounts[term] -= shifted - rounder;
      has_fraction |= terms.amounts[term] != 0;
    }
    tally.add(to, whole, 1);
    if (from >= 0) {
      tally.add(from, whole, -1);
    }
    return has_fraction;
  }

  CUPOLA_FN double total(Index cluster, Index column) const {
    unsigned long long high = 0;
    unsigned long long low = 0;
    for (int copy = 0; copy < cells.shape[1]; ++copy) {
      high += cells(0, copy, cluster, column);
      low += cells(1, copy, cluster, column);
    }
    return static_cast<double>(static_cast<Index>(high)) +
           static_cast<double>(static_cast<Index>(low)) / limb_scale;
  }
};

/// How a run stands. It is kept on the device, and kernels do nothing once it has halted, so
/// several iterations can be queued for one wait.
struct Status {
  enum class Halt { none, converged, within_tolerance, empty_cluster };

  Halt halt = Halt::none;
  int iterations = 0;

  CUPOLA_FN bool is_running() const { return halt == Halt::none; }
};

/// Some consecutive samples, where the work is done.
template <class T>
struct Batch {
  View<const T, 2> points;  ///< Contiguous.
  Index first = 0;          ///< Among all the samples.
  const double* weights = nullptr;

  CUPOLA_FN Index rows() const { return points.shape[0]; }
  CUPOLA_FN int columns() const { return static_cast<int>(points.shape[1]); }
  CUPOLA_FN const T* point(Index row) const { return points.data + row * points.shape[1]; }
  CUPOLA_FN double weight(Index row) const { return weights != nullptr ? weights[row] : 1.0; }
  CUPOLA_FN bool holds(Index sample) const { return sample >= first && sample < first + rows(); }
};

/// What the assignment of a batch reads and changes.
template <class T>
struct Pass : Batch<T> {
  Frame frame;
  View<const double, 2> centers;
  std::int32_t* labels = nullptr;  ///< Of the batch; negative before the first pass.
  Sums sums;
  const Status* status = nullptr;

  CUPOLA_FN int clusters() const { return static_cast<int>(centers.shape[0]); }

  CUPOLA_FN const double* center(int cluster) const {
    return centers.data + Index{cluster} * this->columns();
  }

  /// One lane's share of the squared distance, where `lanes` threads work on a sample.
  CUPOLA_FN double distance(Index row, int cluster, int lane = 0, int lanes = 1) const {
    return squared_distance(this->point(row), center(cluster), this->columns(), lane, lanes);
  }

  CUPOLA_FN std::int32_t nearest(Index row) const {
    Nearest found;
    for (int cluster = 0; cluster < clusters(); ++cluster) {
      found.offer(cluster, distance(row, cluster));
    }
    return found.center;
  }

  /// Moves a sample between clusters.
  CUPOLA_FN void move(Index row, int from, int to, const Tally& tally) const {
    move_coordinates<1>(row, from, to, tally, 0);
    move_weight_and_label(row, from, to, tally);
  }

  template <class AnyTally>
  CUPOLA_FN void move_weight_and_label(Index row, int from, int to, const AnyTally& tally) const {
    const double weight = this->weight(row) * sums.weight_scale;
    sums.move(tally, from, to, Terms<double, 1, 1>{this->columns(), {weight}});
    labels[row] = to;
  }

  /// One lane's share, where `Lanes` threads work on a sample.
  template <int Lanes, class AnyTally>
  CUPOLA_FN void move_coordinates(Index row, int from, int to, const AnyTally& tally,
                                  int lane) const {
    const int rest = move_batches<4, Lanes>(row, from, to, tally, lane);
    move_batches<1, Lanes>(row, from, to, tally, rest);
  }

  /// Goes on from `column` while `Count` columns are left, and returns the next.
  template <int Count, int Step, class AnyTally>
  CUPOLA_FN int move_batches(Index row, int from, int to, const AnyTally& tally, int column) const {
    const double weight = this->weight(row);
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (; column + (Count - 1) * Step < this->columns(); column += Count * Step) {
      const T* cells = this->point(row) + column;
      const double* origin = frame.origin + column;
      Terms<double, Count, Step> terms{column, {}};
      CUPOLA_UNROLL
      for (int term = 0; term < Count; ++term) {
        terms.amounts[term] =
            weight * (cells[term * Step] - origin[term * Step]) * sums.coordinate_scale;
      }
      sums.move(tally, from, to, terms);
    }
    return column;
  }
};

/// The nearest centre c to x has the least score |c|^2 / 2 - x.c. In low precision a score is out
/// by at most e(x) + e(c), where `least` |v|^2 <= e(v) <= `most` |v|^2 + `floor`.
struct ScoreError {
  float least;
  float most;
  float floor;
};

/// With e(c) added to each score, the truly nearest centre scores within 2 e(x) + 2 e(c) of the
/// lowest. It is also no longer than 2 |x| plus the shortest centre, so a remote centre does not
/// widen every sample's margin.
class Margin {
 public:
  CUPOLA_FN Margin(ScoreError error, float least_squared_norm, float greatest_error)
      : growth_(8 * error.most / error.least),
        base_(2 * error.most * least_squared_norm + error.floor),
        greatest_error_(greatest_error) {}

  CUPOLA_FN float operator()(float point_error) const {
    return 2 * (point_error + fminf(greatest_error_, growth_ * point_error + base_));
  }

 private:
  float growth_;
  float base_;
  float greatest_error_;
};

}  // namespace cupola::learn::lloyd
