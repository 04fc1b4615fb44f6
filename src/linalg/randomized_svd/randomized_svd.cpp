#include "cupola/linalg/randomized_svd.hpp"

#include <fmt/format.h>

#include <limits>

#include "cupola/linalg/real_matrix.hpp"
#include "linalg/randomized_svd/iteration.hpp"

namespace cupola::linalg {
namespace {

using namespace svd;

/// The input, as one of the two.
struct Matrix {
  std::optional<SparseMatrix> sparse;
  Tensor dense;
};

void check_options(const SvdOptions& options) {
  if (!(options.tolerance > 0 && options.tolerance < 1)) {
    throw InvalidInput(fmt::format("tolerance must be between 0 and 1, not {}", options.tolerance));
  }
  if (options.iterations < 0) {
    throw InvalidInput(
        fmt::format("iterations must be 0 (automatic) or more, not {}", options.iterations));
  }
  if (options.max_iterations < 1) {
    throw InvalidInput(
        fmt::format("max_iterations must be 1 or more, not {}", options.max_iterations));
  }
  if (options.oversampling < -1) {
    throw InvalidInput(
        fmt::format("oversampling must be -1 (automatic) or more, not {}", options.oversampling));
  }
}

Request make_request(const io::Table& table, Index k, bool centered, const SvdOptions& options) {
  Request request{{table.rows(), table.columns()}, 0, centered, &table};
  if (k < 1 || k > request.shorter()) {
    throw InvalidInput(fmt::format("k must be from 1 to {}, since A is {} x {}, not {}",
                                   request.shorter(), table.rows(), table.columns(), k));
  }
  if (centered && table.rows() < 2) {
    throw InvalidInput("A has 1 sample, and so no variance; give 2 rows or more");
  }
  constexpr Index vector_floats = 16;  // A narrower block would cost as much.
  const Index width = options.oversampling >= 0
                          ? k + lesser(options.oversampling, request.shorter())
                          : round_up(k + greater<Index>(k * 3 / 4, 10), vector_floats);
  request.width = lesser(width, request.shorter());
  return request;
}

Workload estimate(const Matrix& matrix, const Request& request, const SvdOptions& options) {
  // For each byte of the matrix and column of a block, in one pass on one core.
  constexpr double dense_seconds = 4e-12;
  constexpr double sparse_seconds = 40e-12;
  constexpr double gpu_speedup = 200;
  constexpr double gpu_pass_seconds = 200e-6;
  constexpr double cublas_start_seconds = 0.02;
  constexpr int usual_iterations = 6;

  const Index bytes = matrix.sparse ? 12 * matrix.sparse->values.size()
                                    : matrix.dense.size() * matrix.dense.type.bytes;
  const double passes = 2.0 * (options.iterations > 0 ? options.iterations : usual_iterations) + 2;
  const double pass_seconds =
      static_cast<double>(request.width) *
      (static_cast<double>(bytes) * (matrix.sparse ? sparse_seconds : dense_seconds) +
       static_cast<double>(request.block_bytes()) * dense_seconds);
  return {.cpu_seconds = passes * pass_seconds,
          .gpu_seconds =
              passes * (pass_seconds / gpu_speedup + gpu_pass_seconds) + cublas_start_seconds,
          .transfer_bytes = matrix.sparse ? 2 * bytes : bytes,
          .input = matrix.dense.device};
}

/// Gives the first k triplets the matrix's own type, scale and orientation, and fixed signs.
template <class T, class On>
void fill_triplets(On on, const Triplets& found, const Request& request, Index k, double scale,
                   Svd& result) {
  const Block& left = request.is_wide() ? found.right : found.left;
  const Block& right = request.is_wide() ? found.left : found.right;
  Array<double> signs(k);
  BlockKernels<On>::find_signs(on, right.read(on), signs.write(on));
  Array<T, 2> u({request.shape[0], k});
  Array<T, 2> vt({k, request.shape[1]});
  PanelKernels<On, T>::copy_signed(on, left.read(on), signs.read(on), u.write(on));
  PanelKernels<On, T>::copy_signed(on, right.read(on), signs.read(on), vt.write(on).transposed());

  if (found.values.front() / scale > std::numeric_limits<T>::max()) {
    refuse_as_too_large();
  }
  std::vector<T> values(k);
  std::vector<double> residuals(k);
  for (Index i = 0; i < k; ++i) {
    values[i] = static_cast<T>(found.values[i] / scale);
    residuals[i] = found.residuals[i] / scale;
  }
  result.u = u;
  result.s = Array<T>(values);
  result.vt = vt;
  result.residuals = Array<double>(residuals);
}

void fill_variances(const Triplets& found, const Operator& matrix, Index samples, Index k,
                    Pca& result) {
  std::vector<double> variances(k);
  std::vector<double> shares(k);
  // Constant columns are left with the rounding of their means, which explains nothing.
  double rounding = 0;
  for (const double mean : matrix.mean.to_vector()) {
    rounding += std::pow(1e-13 * mean * matrix.scale, 2);
  }
  const bool varies = matrix.sum_of_squares > rounding * static_cast<double>(samples);
  for (Index i = 0; i < k; ++i) {
    const double value = found.values[i];
    variances[i] = std::pow(value / matrix.scale, 2) / static_cast<double>(samples - 1);
    shares[i] = varies ? value * value / matrix.sum_of_squares : 0;
  }
  if (std::isinf(variances.front())) {
    refuse_as_too_large();
  }
  result.mean = matrix.mean;
  result.explained_variance = Array<double>(variances);
  result.explained_variance_ratio = Array<double>(shares);
}

template <class T, class On>
Pca decompose_on(On on, const Matrix& input, const Request& request, Index k,
                 const SvdOptions& options) {
  const std::unique_ptr<Operator> matrix = input.sparse
                                               ? sparse_operator(on, *input.sparse, request)
                                               : dense_operator(on, input.dense, request);
  constexpr double epsilon = std::numeric_limits<T>::epsilon();
  const Triplets found = find_triplets(on, *matrix, request, k, epsilon, options);
  Pca result;
  fill_triplets<T>(on, found, request, k, matrix->scale, result);
  if (request.centered) {
    fill_variances(found, *matrix, request.shape[0], k, result);
  }
  result.error = greater(found.error, epsilon);
  result.converged = result.error <= options.tolerance;
  result.iterations = found.iterations;
  if (!result.converged && options.iterations == 0) {
    result.warning = fmt::format(
        "after {} iterations the singular values may still be out by {:.1e}, not {}; {}",
        found.iterations, result.error, options.tolerance,
        options.tolerance < epsilon ? "that is the rounding of A's type, so raise tolerance"
                                    : "raise max_iterations or oversampling");
  }
  result.device = on.device();
  return result;
}

Pca decompose(Context& context, const io::Table& table, Index k, bool centered,
              const SvdOptions& options) {
  check_options(options);
  Matrix input{sparse_matrix(context, table, "A"), {}};
  if (!input.sparse) {
    input.dense = real_matrix(context, table, "A");
  }
  const Request request = make_request(table, k, centered, options);
  const Device device = context.choose(estimate(input, request, options));
  return exec::dispatch(context, device, [&](auto on) {
    return real_type(table) == dtype_of<float>
               ? decompose_on<float>(on, input, request, k, options)
               : decompose_on<double>(on, input, request, k, options);
  });
}

}  // namespace

Svd randomized_svd(Context& context, const io::Table& matrix, Index k, const SvdOptions& options) {
  const Pca whole = decompose(context, matrix, k, false, options);
  return static_cast<const Svd&>(whole);
}

Pca pca(Context& context, const io::Table& matrix, Index k, const SvdOptions& options) {
  return decompose(context, matrix, k, true, options);
}

}  // namespace cupola::linalg
