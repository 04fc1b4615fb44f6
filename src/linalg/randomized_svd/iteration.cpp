// Subspace iteration on the shorter side of the matrix, in two stages.
//
// The search multiplies by B' B, at whatever precision is fastest, and touches only short vectors.
// The extraction multiplies by B and B' in full precision, with orthonormal vectors between. It
// alone gives the answer and judges it, and it takes over the iteration where the search fails.

#include "linalg/randomized_svd/iteration.hpp"

#include <algorithm>

#include "linalg/randomized_svd/math.hpp"
#include "linalg/views.hpp"

namespace cupola::linalg::svd {
namespace {

std::vector<double> square_roots(std::vector<double> squares) {
  for (double& square : squares) {
    square = std::sqrt(greater(square, 0.0));
  }
  return squares;
}

template <class On>
class Iteration {
 public:
  Iteration(On on, Operator& matrix, const Request& request, Index k, double epsilon,
            const SvdOptions& options)
      : on_(on),
        matrix_(matrix),
        k_(k),
        width_(request.width),
        is_complete_(request.width == request.shorter()),
        epsilon_(epsilon),
        tolerance_(greater(options.tolerance, epsilon)),
        is_fixed_(options.iterations > 0),
        limit_(is_fixed_ ? options.iterations : options.max_iterations),
        bases_(on, options.seed, epsilon),
        basis_(bases_.random({request.shorter(), width_})) {}

  Triplets run() {
    if (is_complete_) {
      bases_.orthonormalize(basis_);
    } else {
      search();
    }
    while (true) {
      Triplets found = extract();
      const Block images = matrix_.multiply_transposed(found.left);
      const Block values = diagonal_matrix(found.values);
      found.residuals = column_norms(on_, misfit(on_, basis_, values, images));
      if (!std::ranges::all_of(found.residuals, [](double r) { return std::isfinite(r); })) {
        throw Error("the iteration met NaN or infinity; do not change A while it runs");
      }
      found.error = is_complete_ ? 0 : final_error(found);
      if (is_complete_ || done_ >= limit_ || (!is_fixed_ && found.error <= tolerance_)) {
        return found;
      }
      advance(mixed(on_, images, values),
              {std::pow(found.values[k_ - 1], 2), std::pow(found.values.back(), 2)});
    }
  }

 private:
  void search() {
    basis_ = matrix_.multiply_twice(basis_);
    if (!bases_.orthonormalize(basis_)) {
      return;  // The spectrum falls too steeply to be squared.
    }
    count_iteration();

    constexpr int patience = 4;  // Steps without progress, which show that precision has run out.
    constexpr double caution = On::is_gpu ? 3 : 1;  // There a wasted extraction costs more steps.
    double best = HUGE_VAL;
    for (int idle = 0; done_ < limit_ && idle < patience;) {
      const Block images = matrix_.multiply_twice(basis_);
      const Block projected = inner_products(on_, basis_, images);
      if (is_fixed_) {
        advance(images, rough_filter(projected.read()));
        continue;
      }
      const Tridiagonal reduced(on_.context(), projected.read());
      const Filter filter(reduced.eigenvalue(k_ - 1), reduced.eigenvalue(width_ - 1));
      const double error = search_error(images, projected, reduced);
      advance(images, filter);
      if (caution * error <= tolerance_ * filter.gain()) {
        return;
      }
      idle = error < best ? 0 : idle + 1;
      best = lesser(best, error);
    }
  }

  /// Cholesky QR leaves the smallest values in the last columns, so those alone place the filter
  /// nearly as well as all would, and at a fraction of the cost.
  Filter rough_filter(View<const double, 2> projected) const {
    constexpr Index margin = 32;
    const Index first = greater<Index>(k_ - margin, 0);
    const Index count = width_ - first;
    const Tridiagonal corner(on_.context(),
                             columns_of(projected, first, count).slice(first, count));
    return {corner.eigenvalue(k_ - 1 - first), corner.eigenvalue(count - 1)};
  }

  /// About the error that the basis would give, from its images under B' B. The last few values
  /// that are wanted converge most slowly, and so stand for all.
  double search_error(const Block& images, const Block& projected, const Tridiagonal& reduced) {
    const Index count = lesser<Index>(k_, 6);
    std::vector<double> squares;
    Block vectors({count, width_});
    for (Index i = 0; i < count; ++i) {
      squares.push_back(reduced.eigenvalue(k_ - count + i));
      reduced.eigenvector(squares.back(), &vectors.write()(i, 0));
    }
    squares.push_back(reduced.eigenvalue(width_ - 1));
    const std::vector<double> values = square_roots(squares);
    std::vector<double> residuals =
        column_norms(on_, mixed(on_, misfit(on_, basis_, projected, images), vectors));
    std::ranges::transform(residuals, values, residuals.begin(), std::divides());
    return estimated_error(values, residuals, count, epsilon_);
  }

  /// Where the values lie closer together than their residuals, a larger one may be hiding. A
  /// random start holds only `share` of its vector, and so the residuals show only that share of
  /// its lead. Where there is a gap, the share cancels.
  double final_error(const Triplets& found) const {
    const double share =
        std::sqrt(static_cast<double>(width_) / static_cast<double>(basis_.shape()[0]));
    std::vector<double> residuals = found.residuals;
    for (double& residual : residuals) {
      residual *= share;
    }
    const double error = estimated_error(found.values, residuals, k_, share * epsilon_);
    return lesser(error / (share * share), 1.0);
  }

  /// Moves the basis one step, given its images under B' B.
  void advance(Block images, const Filter& filter) {
    BlockKernels<On>::add(on_, images.modify(on_), -filter.shift(), basis_.read(on_));
    if (before_.size() > 0) {
      BlockKernels<On>::add(on_, images.modify(on_), -filter.momentum(), before_.read(on_));
    }
    before_ = std::exchange(basis_, images);
    bases_.orthonormalize(basis_, &before_);
    count_iteration();
  }

  void count_iteration() { on_.context().report("iterating", ++done_, limit_); }

  /// The best triplets within the basis, which is turned to their right vectors (Rayleigh-Ritz).
  Triplets extract() {
    Block left = matrix_.multiply(basis_);
    Eigenpairs pairs = principal_axes(left.read(on_));
    std::vector<double> values = square_roots(pairs.values);
    turn_basis(pairs.vectors);
    if (resolved(values, 0) == width_) {
      Block weights({width_, width_});
      const View<const double, 2> axes = pairs.vectors.read();
      double* next = weights.write().data;
      for (Index row = 0; row < width_; ++row) {
        next = std::transform(&axes(row, 0), &axes(row, 0) + width_, next,
                              [&](double weight) { return weight / values[row]; });
      }
      left = mixed(on_, left, weights);
    } else {
      left = mixed(on_, left, pairs.vectors);
      resolve_small_values(left, values);
      bases_.orthonormalize(left);
    }
    return {left, values, basis_, {}, 0, done_};
  }

  Eigenpairs principal_axes(View<const double, 2> vectors) {
    const Block gram = product(on_, vectors.transposed(), vectors);
    return Tridiagonal(on_.context(), gram.read()).eigenpairs(on_.context());
  }

  void turn_basis(const Block& axes) {
    basis_ = mixed(on_, basis_, axes);
    if (before_.size() > 0) {
      before_ = mixed(on_, before_, axes);
    }
  }

  /// The end of the values, from `first`, that a Gram matrix of those columns gives in full.
  Index resolved(const std::vector<double>& values, Index first) const {
    const double reach = epsilon_ < 1e-10 ? 1e-2 : 1e-4;
    return partition_point(first, width_,
                           [&](Index i) { return values[i] > reach * values[first]; });
  }

  /// A Gram matrix loses the values far below its largest, so their columns get one of their own.
  void resolve_small_values(Block& left, std::vector<double>& values) {
    for (Index first = resolved(values, 0); first > 0 && first < width_;) {
      const Index count = width_ - first;
      const Eigenpairs pairs = principal_axes(columns_of(left.read(on_), first, count));
      const std::vector<double> found = square_roots(pairs.values);
      Block axes = diagonal_matrix(std::vector(width_, 1.0));
      const View<double, 2> cells = axes.modify();
      for (Index row = 0; row < count; ++row) {
        std::copy_n(&pairs.vectors.read()(row, 0), count, &cells(first + row, first));
        values[first + row] = lesser(found[row], values[first - 1]);
      }
      left = mixed(on_, left, axes);
      turn_basis(axes);
      first = values[first] > epsilon_ * values[0] ? resolved(values, first) : width_;
    }
  }

  On on_;
  Operator& matrix_;
  Index k_;
  Index width_;
  bool is_complete_;  ///< Whether the basis spans the whole space.
  double epsilon_;
  double tolerance_;
  bool is_fixed_;
  int limit_;
  int done_ = 0;
  Bases<On> bases_;
  Block basis_;
  Block before_;  ///< The basis of the step before, mixed since as the present one was.
};

}  // namespace

template <class On>
Triplets find_triplets(On on, Operator& matrix, const Request& request, Index k, double epsilon,
                       const SvdOptions& options) {
  return Iteration<On>(on, matrix, request, k, epsilon, options).run();
}

template Triplets find_triplets(exec::Cpu, Operator&, const Request&, Index, double,
                                const SvdOptions&);
#ifdef CUPOLA_WITH_CUDA
template Triplets find_triplets(exec::Gpu, Operator&, const Request&, Index, double,
                                const SvdOptions&);
#endif

}  // namespace cupola::linalg::svd
