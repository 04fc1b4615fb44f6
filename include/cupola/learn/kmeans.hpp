#pragma once

#include <variant>

#include "cupola/core/array.hpp"
#include "cupola/core/context.hpp"
#include "cupola/core/field.hpp"
#include "cupola/io/table.hpp"

namespace cupola::learn {

/// How the first centres are drawn from the samples.
enum class Seeding {
  plus_plus,  ///< Greedy k-means++ (Arthur and Vassilvitskii 2007): the best of 2 + ln k draws.
  random,     ///< k different samples, drawn by weight.
};

constexpr std::array<const char*, 2> choices(Seeding /*unused*/) {
  return {"k-means++", "random"};
}

enum class KmeansStop {
  converged,  ///< No label changed.
  tol,        ///< The centres moved less than the tolerance.
  max_iter,
};

constexpr std::array<const char*, 3> choices(KmeansStop /*unused*/) {
  return {"converged", "tol", "max_iter"};
}

struct KmeansOptions {
  std::variant<Seeding, AnyArray> init = Seeding::plus_plus;
  int n_init = 1;
  int max_iter = 300;
  double tol = 1e-4;
  Index seed = 0;
  AnyArray sample_weight = {};

  static constexpr auto fields() {
    return std::tuple{
        Field{"init", &KmeansOptions::init,
              "The first centres as an array of k rows, or how to draw them."},
        Field{"n_init", &KmeansOptions::n_init,
              "How many starts to draw; the run of least inertia is kept."},
        Field{"max_iter", &KmeansOptions::max_iter, "The most iterations of one run."},
        Field{"tol", &KmeansOptions::tol,
              "Stop once the centres' squared moves sum to at most this times the columns' mean "
              "variance; 0 runs until no label changes."},
        Field{"seed", &KmeansOptions::seed, "The seed of the draws."},
        Field{"sample_weight", &KmeansOptions::sample_weight,
              "A weight of 0 or more for each sample; by default all are 1."}};
  }
};

struct Clustering {
  Array<std::int32_t> labels;
  Array<double, 2> centers;
  Array<double> sizes;
  double inertia = 0;
  Index iterations = 0;
  KmeansStop stop = KmeansStop::max_iter;
  Device device;

  static constexpr const char* title = "Clustering";

  static constexpr auto fields() {
    return std::tuple{
        Field{"labels", &Clustering::labels, "Each sample's nearest centre, counting from 0."},
        Field{"centers", &Clustering::centers, "One row for each cluster, in double precision."},
        Field{"sizes", &Clustering::sizes,
              "The number of samples in each cluster, or their weight."},
        Field{"inertia", &Clustering::inertia,
              "The weighted sum of squared distances from the samples to their centres."},
        Field{"iterations", &Clustering::iterations, "How many the kept run took."},
        Field{"stop", &Clustering::stop, "Why it stopped."},
        Field{"device", &Clustering::device, "Where it ran."}};
  }
};

/// Divides the rows of `samples` into `k` clusters by Lloyd's iterations. Every label is that of
/// the nearest centre in double precision, and ties go to the lowest. A cluster that empties takes
/// the sample that is farthest from its centre.
Clustering kmeans(Context& context, const io::Table& samples, Index k,
                  const KmeansOptions& options = {});

struct PredictOptions {
  AnyArray sample_weight = {};

  static constexpr auto fields() {
    return std::tuple{Field{"sample_weight", &PredictOptions::sample_weight,
                            "Each sample's weight in the inertia and the sizes."}};
  }
};

/// Gives each row of `samples` to the nearest row of `centers`, which stay where they are.
Clustering kmeans_predict(Context& context, const io::Table& samples, const io::Table& centers,
                          const PredictOptions& options = {});

}  // namespace cupola::learn
