#include "linalg/randomized_svd/small.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "linalg/randomized_svd/row_loops.hpp"
#include "linalg/views.hpp"

namespace cupola::linalg::svd {
namespace {

/// In a matrix whose largest element is 1, anything below this counts as 0. Its square is in range.
constexpr double negligible = 1e-60;

double dot(const double* x, const double* y, Index count) {
  return std::transform_reduce(x, x + count, y, 0.0);
}

/// Padded for the row loops, to an odd number of cache lines so that a column spreads over the
/// cache's sets.
Array<double, 2> zeros(Index rows, Index columns) {
  Array<double, 2> matrix({rows, round_up(columns, row_multiple) | row_multiple});
  std::fill_n(matrix.write().data, matrix.size(), 0);
  return matrix;
}

/// The first `count` rows and columns.
View<double, 2> corner_of(View<double, 2> matrix, Index count) {
  return {matrix.data, {count, count}, matrix.strides};
}

/// `combine` for a triangular matrix, which skips most of its zeros.
void combine_triangle(const RowLoops& loops, View<const double, 2> rows, bool is_lower,
                      const double* weights, double* sum) {
  constexpr Index strip = 4 * row_multiple;
  for (Index column = 0; column < rows.shape[1]; column += strip) {
    const Index width = lesser(strip, rows.shape[1] - column);
    const Index first = is_lower ? column : 0;
    const Index last = is_lower ? rows.shape[0] : column + width;
    loops.combine(columns_of(rows, column, width).slice(first, last - first), weights + first,
                  sum + column);
  }
}

/// Turns `x` into the v for which I - v v' maps x to a multiple of the last axis. Returns that
/// multiple.
double make_reflector(double* x, Index count) {
  const double norm = std::sqrt(dot(x, x, count));
  if (norm < negligible) {
    std::fill_n(x, count, 0);
    return 0;
  }
  const double image = -std::copysign(norm, x[count - 1]);
  const double factor = 1 / std::sqrt(norm * (norm + std::abs(x[count - 1])));
  x[count - 1] -= image;
  std::transform(x, x + count, x, [&](double value) { return value * factor; });
  return image;
}

/// One implicit QR step on the rows from `first` to `last`, which no zero in `beside` splits.
void chase_bulge(std::vector<double>& diagonal, std::vector<double>& beside, Index first,
                 Index last, Sweeps& sweeps) {
  const double half_gap = (diagonal[last - 1] - diagonal[last]) / 2;
  const double corner = beside[last - 1] * beside[last - 1];
  const double root = std::copysign(std::sqrt(half_gap * half_gap + corner), half_gap);
  double x = diagonal[first] - diagonal[last] + corner / (half_gap + root);
  double bulge = beside[first];
  double upper = diagonal[first];
  double between = beside[first];
  for (Index i = first; i < last; ++i) {
    // Each step waits for the last, so the root and the division are made to run side by side.
    const double square = x * x + bulge * bulge;
    const double norm = std::sqrt(square);
    const double inverse = norm * (1 / square);
    const auto [cosine, sine] =
        square > negligible * negligible ? Rotation{x * inverse, bulge * inverse} : Rotation{1, 0};
    if (i > first) {
      beside[i - 1] = cosine * x + sine * bulge;
    }
    const double mixed = sine * (diagonal[i + 1] - upper) + cosine * (2 * between);
    diagonal[i] = upper + sine * mixed;
    upper = diagonal[i + 1] - sine * mixed;
    x = cosine * mixed - between;
    bulge = sine * beside[i + 1];
    between = cosine * beside[i + 1];
    sweeps.rotations.push_back({cosine, sine});
  }
  diagonal[last] = upper;
  beside[last - 1] = x;
  sweeps.runs.push_back({first, last});
}

}  // namespace

Tridiagonal::Tridiagonal(Context& context, View<const double, 2> matrix)
    : size_(matrix.shape[0]), diagonal_(size_), beside_(size_), reflectors_(zeros(size_, size_)) {
  const RowLoops loops = row_loops();
  const View<double, 2> rest = reflectors_.modify();
  for (Index i = 0; i < size_; ++i) {
    unit_ = greater(unit_, matrix(i, i));
  }
  const double half = 0.5 / unit_;
  for (Index row = 0; row < size_; ++row) {
    for (Index column = 0; column < size_; ++column) {
      rest(row, column) = (matrix(row, column) + matrix(column, row)) * half;
    }
  }
  // Each step reflects the leading rows and columns: A -= v w' + w v'.
  std::vector<double> w(rest.shape[1]);
  for (Index count = size_ - 1; count > 0; --count) {
    context.poll();
    double* const v = &rest(count, 0);
    diagonal_[count] = v[count];
    std::fill(v + count, v + size_, 0);
    beside_[count - 1] = make_reflector(v, count);
    loops.combine(corner_of(rest, count), v, w.data());
    const double along = dot(w.data(), v, count) / 2;
    for (Index i = 0; i < count; ++i) {
      w[i] -= along * v[i];
    }
    loops.subtract(corner_of(rest, count), {v, w.data()}, {w.data(), v});
  }
  diagonal_[0] = rest(0, 0);
}

/// The product of the reflections, as the rows that the tridiagonal matrix acts on.
Array<double, 2> Tridiagonal::axes(Context& context) const {
  const RowLoops loops = row_loops();
  Array<double, 2> product = zeros(size_, size_);
  const View<double, 2> cells = product.modify();
  const View<const double, 2> reflectors = reflectors_.read();
  std::vector<double> image(cells.shape[1]);
  const std::vector<double> nothing(cells.shape[1]);
  for (Index count = 0; count < size_; ++count) {
    context.poll();
    const double* const v = &reflectors(count, 0);
    loops.combine(corner_of(cells, count), v, image.data());
    loops.subtract(corner_of(cells, count), {v, image.data()}, {v, nothing.data()});
    cells(count, count) = 1;
  }
  for (Index row = 0; row < size_; ++row) {
    for (Index column = 0; column < row; ++column) {
      std::swap(cells(row, column), cells(column, row));
    }
  }
  return product;
}

/// D in L D L', for the tridiagonal matrix less `shift` times the identity.
std::vector<double> Tridiagonal::pivots(double shift) const {
  std::vector<double> found(size_);
  double taken = 0;
  for (Index i = 0; i < size_; ++i) {
    const double pivot = diagonal_[i] - shift - taken;
    found[i] = pivot == 0 ? DBL_EPSILON * shift : pivot;
    taken = beside_[i] * beside_[i] / found[i];
  }
  return found;
}

double Tridiagonal::eigenvalue(Index rank) const {
  constexpr int steps = 16;  // On a logarithmic scale, to within a thousandth.
  double low = DBL_EPSILON;
  auto high = static_cast<double>(size_);
  for (int step = 0; step < steps; ++step) {
    const double middle = std::sqrt(low * high);
    // By Sylvester's law, as many values are above as there are positive pivots.
    const Index above = std::ranges::count_if(pivots(middle), [](double d) { return d > 0; });
    (above > rank ? low : high) = middle;
  }
  return low * unit_;
}

void Tridiagonal::eigenvector(double value, double* x) const {
  constexpr int steps = 3;
  const std::vector<double> d = pivots(value / unit_);
  std::fill_n(x, size_, 1);
  for (int step = 0; step < steps; ++step) {
    for (Index i = 1; i < size_; ++i) {
      x[i] -= beside_[i - 1] / d[i - 1] * x[i - 1];
    }
    double below = 0;
    for (Index i = size_ - 1; i >= 0; --i) {
      below = x[i] = (x[i] - beside_[i] * below) / d[i];
    }
    const double norm = std::sqrt(dot(x, x, size_));
    std::transform(x, x + size_, x, [&](double cell) { return cell / norm; });
  }
  const View<const double, 2> reflectors = reflectors_.read();
  for (Index count = 1; count < size_; ++count) {
    const double* const v = &reflectors(count, 0);
    const double along = dot(v, x, count);
    std::transform(x, x + count, v, x,
                   [&](double cell, double part) { return cell - along * part; });
  }
}

Eigenpairs Tridiagonal::eigenpairs(Context& context) const {
  const RowLoops loops = row_loops();
  Array<double, 2> unsorted = axes(context);
  const View<double, 2> vectors = unsorted.modify();
  std::vector<double> values = diagonal_;
  std::vector<double> beside = beside_;
  constexpr Index batch = 32;  // Sweeps applied together.
  Sweeps sweeps;
  for (Index last = size_ - 1; last > 0;) {
    Index first = last;
    while (first > 0 && std::abs(beside[first - 1]) > DBL_EPSILON / 2) {
      --first;
    }
    if (first == last) {
      --last;
    } else {
      chase_bulge(values, beside, first, last, sweeps);
    }
    if (last == 0 || std::ssize(sweeps.runs) == batch) {
      context.poll();
      loops.rotate(corner_of(vectors, size_), sweeps);
      sweeps.runs.clear();
      sweeps.rotations.clear();
    }
  }

  std::vector<Index> order(size_);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index i) { return values[i]; });
  Eigenpairs sorted{{}, Array<double, 2>({size_, size_})};
  double* next = sorted.vectors.write().data;
  for (const Index i : order) {
    sorted.values.push_back(values[i] * unit_);
    next = std::copy_n(&vectors(i, 0), size_, next);
  }
  return sorted;
}

Whitening whiten(Context& context, View<const double, 2> gram) {
  // A column whose squared distance from the earlier ones is a smaller share of its squared length
  // is lost in the rounding of a product in float.
  constexpr double least_share = 1e-11;
  const RowLoops loops = row_loops();
  const Index size = gram.shape[0];
  Whitening whitening{Array<double, 2>(gram.shape), {}};
  Array<double, 2> storage = zeros(2 * size, size);
  const View<double, 2> weights = storage.modify().slice(0, size);
  const View<double, 2> transposed = storage.modify().slice(size, size);
  std::vector<double> overlaps(weights.shape[1]);
  std::vector<double> lengths(size);
  for (Index column = 0; column < size; ++column) {
    context.poll();
    combine_triangle(loops, corner_of(transposed, column), false, &gram(column, 0),
                     overlaps.data());
    const double length = lengths[column] = gram(column, column);
    const double distance = length - dot(overlaps.data(), overlaps.data(), column);
    if (distance <= least_share * length + DBL_MIN) {
      whitening.dependent.push_back(column);
      continue;
    }
    double* const row = &weights(column, 0);
    combine_triangle(loops, corner_of(weights, column), true, overlaps.data(), row);
    row[column] = -1;
    const double factor = -1 / std::sqrt(distance);
    double growth = 0;
    for (Index i = 0; i <= column; ++i) {
      transposed(i, column) = row[i] *= factor;
      growth += row[i] * row[i] * lengths[i];
    }
    whitening.amplification = greater(whitening.amplification, growth);
  }
  const View<double, 2> rows = whitening.rows.write();
  for (Index row = 0; row < size; ++row) {
    std::copy_n(&weights(row, 0), size, &rows(row, 0));
  }
  return whitening;
}

}  // namespace cupola::linalg::svd
