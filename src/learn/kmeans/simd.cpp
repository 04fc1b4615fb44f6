// Finds nearest centres on the CPU. A sample is skipped while the centres have not moved enough to
// close its gap (Hamerly 2010). The others are scored in float32, a few at a time against a few
// vectors of centres, all in registers. Multiply-adds bound it.

// Arrays of SVE's vectors are not allowed, and the older x86 sets gain nothing here.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_SSSE3)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learn/kmeans/simd.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "learn/kmeans/float_centers.hpp"

HWY_BEFORE_NAMESPACE();
namespace cupola::learn::lloyd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, FloatCenters::panel / 4>;
using Vector = hn::Vec<Floats>;
constexpr Floats floats;
constexpr int lanes = hn::MaxLanes(floats);
constexpr int tile_rows = 4;
constexpr int tile_vectors = lanes == 16 ? 4 : 2;  // AVX-512 has twice the registers.

/// The two lowest scores in each lane.
struct Lowest {
  Vector first;
  Vector second;
};

/// Fills a row of `scores` for each of `tile_rows` points.
void score_tile(const FloatCenters& centers, const float* points, Index columns, float* scores,
                Lowest* lowest) {
  for (int row = 0; row < tile_rows; ++row) {
    lowest[row] = {hn::Set(floats, HUGE_VALF), hn::Set(floats, HUGE_VALF)};
  }
  for (Index first = 0; first < centers.count; first += tile_vectors * lanes) {
    Vector totals[tile_rows][tile_vectors];
    CUPOLA_UNROLL
    for (auto& row : totals) {
      CUPOLA_UNROLL
      for (int part = 0; part < tile_vectors; ++part) {
        row[part] = hn::Load(floats, centers.biases + first + part * lanes);
      }
    }
    const float* cells = centers.cells + FloatCenters::place(first, columns);
    for (Index column = 0; column < columns; ++column, cells += FloatCenters::panel) {
      CUPOLA_UNROLL
      for (int row = 0; row < tile_rows; ++row) {
        const Vector coordinate = hn::Set(floats, points[row * columns + column]);
        CUPOLA_UNROLL
        for (int part = 0; part < tile_vectors; ++part) {
          totals[row][part] =
              hn::NegMulAdd(coordinate, hn::Load(floats, cells + part * lanes), totals[row][part]);
        }
      }
    }
    CUPOLA_UNROLL
    for (int row = 0; row < tile_rows; ++row) {
      Lowest low = lowest[row];
      CUPOLA_UNROLL
      for (int part = 0; part < tile_vectors; ++part) {
        const Vector score = totals[row][part];
        hn::Store(score, floats, scores + row * centers.padded + first + part * lanes);
        low = {hn::Min(low.first, score), hn::Min(low.second, hn::Max(low.first, score))};
      }
      lowest[row] = low;
    }
  }
}

float least_lane(Vector values) {
  return hn::GetLane(hn::MinOfLanes(floats, values));
}

float squared_norm(const float* point, Index columns) {
  Vector totals = hn::Zero(floats);
  Index column = 0;
  for (; column + lanes <= columns; column += lanes) {
    const Vector part = hn::LoadU(floats, point + column);
    totals = hn::MulAdd(part, part, totals);
  }
  float total = hn::GetLane(hn::SumOfLanes(floats, totals));
  for (; column < columns; ++column) {
    total += point[column] * point[column];
  }
  return total;
}

template <class T>
void decide(const Search<T>& search, Index row, const float* point, const float* scores,
            const Lowest& lowest) {
  const FloatCenters& centers = search.centers;
  const float norm = squared_norm(point, search.pass.columns());
  const float best = least_lane(lowest.first);
  const float cutoff = best + centers.margin(centers.error_of(norm));
  const auto is_near = hn::Le(lowest.first, hn::Set(floats, cutoff));
  const float second = least_lane(hn::IfThenElse(is_near, lowest.second, lowest.first));

  if (second > cutoff && hn::CountTrue(floats, is_near) == 1) {
    Index center = 0;
    for (Index other = hn::FindFirstTrue(floats, is_near); other < centers.count; other += lanes) {
      center = scores[other] == best ? other : center;
    }
    search.nearest[row] = static_cast<std::int32_t>(center);
    search.gaps[row] = centers.gap(norm, best, second);
    return;
  }
  Nearest found;
  for (int center = 0; center < centers.count; ++center) {
    if (scores[center] <= cutoff) {
      found.offer(center, search.pass.distance(row, center));
    }
  }
  search.nearest[row] = found.center;
  search.gaps[row] = 0;
}

template <class T>
void search_rows(const Search<T>& search, Index first, Index last) {
  std::vector<Index> open(last - first);
  Index count = 0;
  for (Index row = first; row < last; ++row) {
    open[count] = row;
    count += search.is_settled(row) ? 0 : 1;
  }

  const Index columns = search.pass.columns();
  const double* origin = search.pass.frame.origin;
  const double scale = search.centers.scale;
  std::vector<float> points(tile_rows * columns);
  Array<float> buffer(tile_rows * search.centers.padded);
  float* scores = buffer.write().data;
  for (Index done = 0; done < count; done += tile_rows) {
    const Index rows = lesser<Index>(tile_rows, count - done);
    for (Index row = 0; row < rows; ++row) {
      const T* next = search.pass.point(open[lesser(done + row + 2 * tile_rows, count - 1)]);
      __builtin_prefetch(next);
      __builtin_prefetch(next + columns - 1);
      const T* point = search.pass.point(open[done + row]);
      for (Index column = 0; column < columns; ++column) {
        points[row * columns + column] =
            static_cast<float>((point[column] - origin[column]) * scale);
      }
    }
    Lowest lowest[tile_rows];
    score_tile(search.centers, points.data(), columns, scores, lowest);
    for (Index row = 0; row < rows; ++row) {
      decide(search, open[done + row], &points[row * columns], scores + row * search.centers.padded,
             lowest[row]);
    }
  }
}

void search_floats(const Search<float>& search, Index first, Index last) {
  search_rows(search, first, last);
}

void search_doubles(const Search<double>& search, Index first, Index last) {
  search_rows(search, first, last);
}

}  // namespace cupola::learn::lloyd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cupola::learn::lloyd {

HWY_EXPORT(search_floats);
HWY_EXPORT(search_doubles);

template <class T>
void find_nearest(exec::Cpu on, const Pass<T>& pass, std::int32_t* nearest, Bounds& bounds) {
  const FloatCenters centers(pass.centers, pass.frame, bounds.centers);
  if (bounds.centers.empty()) {
    bounds.gaps = Array<float>(pass.rows());
  }
  bounds.centers.assign(pass.centers.data, pass.centers.data + pass.centers.size());
  const Search<T> search{pass, centers, nearest, bounds.gaps.write(on).data};

  const Index task_rows = std::clamp<Index>((1 << 25) / pass.centers.size(), 16, 4096);
  on.context().parallel(divide_up(pass.rows(), task_rows), [&](Index task) {
    const Index first = task * task_rows;
    const Index last = lesser(pass.rows(), first + task_rows);
    if (centers.overflow) {
      for (Index row = first; row < last; ++row) {
        nearest[row] = pass.nearest(row);
        search.gaps[row] = 0;
      }
    } else if constexpr (std::is_same_v<T, float>) {
      HWY_DYNAMIC_DISPATCH(search_floats)(search, first, last);
    } else {
      HWY_DYNAMIC_DISPATCH(search_doubles)(search, first, last);
    }
  });
}

template void find_nearest(exec::Cpu, const Pass<float>&, std::int32_t*, Bounds&);
template void find_nearest(exec::Cpu, const Pass<double>&, std::int32_t*, Bounds&);

}  // namespace cupola::learn::lloyd
#endif
