#pragma once

#include "cupola/core/array.hpp"
#include "cupola/core/context.hpp"
#include "cupola/core/field.hpp"
#include "cupola/io/table.hpp"

namespace cupola::linalg {

struct SvdOptions {
  double tolerance = 1e-4;
  int iterations = 0;
  int max_iterations = 200;
  Index oversampling = -1;
  Index seed = 0;

  static constexpr auto fields() {
    return std::tuple{
        Field{"tolerance", &SvdOptions::tolerance,
              "The relative error to reach in each singular value."},
        Field{"iterations", &SvdOptions::iterations,
              "Run exactly this many iterations, of two passes over the matrix each; 0 iterates to "
              "the tolerance."},
        Field{"max_iterations", &SvdOptions::max_iterations,
              "Give up on the tolerance after this many iterations."},
        Field{"oversampling", &SvdOptions::oversampling,
              "Vectors to carry beyond k, which speed convergence; -1 for about three quarters of "
              "k, and at least 10."},
        Field{"seed", &SvdOptions::seed, "Chooses the random start."}};
  }
};

/// A is close to u diag(s) vt. The three are float32 if A is, and otherwise float64.
struct Svd {
  AnyArray u;
  AnyArray s;
  AnyArray vt;
  Array<double> residuals;
  double error = 0;
  bool converged = false;
  Index iterations = 0;
  std::string warning;
  Device device;

  static constexpr const char* title = "Svd";

  static constexpr auto fields() {
    return std::tuple{
        Field{"u", &Svd::u, "The left singular vectors, as k orthonormal columns."},
        Field{"s", &Svd::s, "The k largest singular values, descending."},
        Field{"vt", &Svd::vt,
              "The right singular vectors, as k orthonormal rows whose largest entries are "
              "positive."},
        Field{"residuals", &Svd::residuals,
              "For each value, the larger of the norms of A v - s u and A' u - s v."},
        Field{"error", &Svd::error,
              "The largest relative error of a singular value, estimated from the residuals."},
        Field{"converged", &Svd::converged, "Whether that error is within the tolerance."},
        Field{"iterations", &Svd::iterations, "The number of iterations run."},
        Field{"warning", &Svd::warning, "Says so if it gave up on the tolerance; otherwise empty."},
        Field{"device", &Svd::device, "Where it ran."}};
  }
};

/// The decomposition of A less its column means. The rows of vt are the components.
struct Pca : Svd {
  Array<double> mean;
  Array<double> explained_variance;
  Array<double> explained_variance_ratio;

  static constexpr const char* title = "Pca";

  static constexpr auto fields() {
    return std::tuple_cat(
        Svd::fields(),
        std::tuple{Field{"mean", &Pca::mean, "The mean of each column."},
                   Field{"explained_variance", &Pca::explained_variance,
                         "The variance along each component: s squared, over the rows less one."},
                   Field{"explained_variance_ratio", &Pca::explained_variance_ratio,
                         "The same as a share of the total variance."}});
  }
};

/// The `k` largest singular values of a dense or sparse matrix and their vectors, by subspace
/// iteration from a random start (Halko, Martinsson and Tropp 2011). Check `converged`.
Svd randomized_svd(Context& context, const io::Table& matrix, Index k,
                   const SvdOptions& options = {});

/// The first `k` principal components of samples in rows. The matrix is centred as it is read, so
/// it is neither copied nor made dense.
Pca pca(Context& context, const io::Table& matrix, Index k, const SvdOptions& options = {});

}  // namespace cupola::linalg
