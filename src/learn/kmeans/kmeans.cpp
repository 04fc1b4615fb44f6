#include "cupola/learn/kmeans.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cupola/linalg/real_matrix.hpp"
#include "learn/kmeans/steps.hpp"

namespace cupola::learn {
namespace {

using namespace lloyd;

constexpr Index most_rows = 2'000'000'000;
constexpr Index most_columns = 1'000'000;
/// Within these, no weighted sum of squares overflows or underflows.
constexpr double least_magnitude = 1e-90;
constexpr double greatest_magnitude = 1e90;

/// The arguments of a call, checked and converted.
struct Problem {
  const io::Table* source = nullptr;  ///< Names the columns in errors.
  Tensor matrix;
  Index k = 0;
  Array<double> weights = {};
  double greatest_weight = 1;
  Array<double, 2> start = {};  ///< Empty if it is to be drawn.
};

void check_options(const KmeansOptions& options) {
  if (options.n_init < 1) {
    throw InvalidInput(fmt::format("n_init must be 1 or more, not {}", options.n_init));
  }
  if (options.max_iter < 1) {
    throw InvalidInput(fmt::format("max_iter must be 1 or more, not {}", options.max_iter));
  }
  if (!(options.tol >= 0) || std::isinf(options.tol)) {
    throw InvalidInput(fmt::format("tol must be finite and 0 or more, not {}", options.tol));
  }
}

Tensor by_rows(Context& context, Tensor matrix) {
  if (!matrix.is_contiguous()) {
    exec::dispatch(context, matrix.device, [&]<class On>(On on) {
      visit_dtype<float, double>(matrix.type, [&]<class T>(T) {
        matrix = Survey<On, T>::by_rows(on, matrix.view<T, 2>());
      });
    });
  }
  return matrix;
}

Tensor read_samples(Context& context, const io::Table& samples) {
  if (samples.rows() > most_rows || samples.columns() > most_columns) {
    throw InvalidInput(fmt::format("X is {} x {}; the limit is {} x {}", samples.rows(),
                                   samples.columns(), most_rows, most_columns));
  }
  return by_rows(context, linalg::real_matrix(context, samples, "X"));
}

/// The finite numbers of a small table, on the host and by rows.
void read_numbers(Context& context, const io::Table& table, const char* name, double* numbers) {
  const Tensor matrix = linalg::real_matrix(context, table, name, dtype_of<double>);
  const Tensor rows = by_rows(context, matrix);
  context.queue(rows.device).download(numbers, rows.data, rows.size() * Index{sizeof(double)});
  if (!std::all_of(numbers, numbers + rows.size(),
                   [](double cell) { return std::isfinite(cell); })) {
    linalg::require_finite(context, matrix, name);
  }
}

void read_weights(Context& context, const AnyArray& given, Problem& problem) {
  const Index rows = problem.matrix.shape[0];
  if (given.shape().empty() && given.read().data == nullptr) {
    return;  // None was given. A single number has no axes either, but has data.
  }
  if (given.shape() != std::vector{rows}) {
    throw InvalidInput(fmt::format("sample_weight has shape ({}) but X has {} rows; give one each",
                                   fmt::join(given.shape(), ", "), rows));
  }
  problem.weights = Array<double>(rows);
  double* weights = problem.weights.write().data;
  read_numbers(context, given.read(), "sample_weight", weights);
  const auto [least, most] = std::minmax_element(weights, weights + rows);
  if (*least < 0) {
    throw InvalidInput(fmt::format("sample_weight must be 0 or more, but is {} at row {}", *least,
                                   least - weights));
  }
  if (*most == 0) {
    throw InvalidInput("sample_weight is zero everywhere; give some sample a positive weight");
  }
  if (*most < least_magnitude || *most > greatest_magnitude) {
    throw InvalidInput(fmt::format("the greatest sample_weight is {}; scale it to within {} to {}",
                                   *most, least_magnitude, greatest_magnitude));
  }
  problem.greatest_weight = *most;
}

void read_start(Context& context, const io::Table& centers, const char* name, Problem& problem) {
  const Extent shape{problem.k, problem.matrix.shape[1]};
  if (Extent{centers.rows(), centers.columns()} != shape) {
    throw InvalidInput(fmt::format(
        "{} is {} x {} but must be {} x {}: a row for each cluster, and the columns of X", name,
        centers.rows(), centers.columns(), shape[0], shape[1]));
  }
  problem.start = Array<double, 2>(shape);
  double* cells = problem.start.write().data;
  read_numbers(context, centers, name, cells);
  if (std::any_of(cells, cells + shape.size(),
                  [](double cell) { return std::abs(cell) > greatest_magnitude; })) {
    throw InvalidInput(
        fmt::format("{} has values beyond {}; scale them", name, greatest_magnitude));
  }
}

Workload estimate(const Problem& problem, const KmeansOptions& options) {
  // For each cell on one core: a pass over it, and its product with one centre.
  constexpr double pass_seconds = 1e-9;
  constexpr double product_seconds = 0.02e-9;
  constexpr double seeding_seconds = 0.3e-9;
  constexpr int usual_iterations = 30;
  constexpr double gpu_speedup = 500;
  constexpr double gpu_step_seconds = 40e-6;

  const auto cells = static_cast<double>(problem.matrix.size());
  const auto k = static_cast<double>(problem.k);
  const double passes = 1 + std::min(options.max_iter, usual_iterations);
  const double draws = problem.start.size() > 0 ? 0 : k;
  Workload work;
  work.cpu_seconds = options.n_init * cells *
                     (4 * pass_seconds + passes * k * product_seconds + draws * seeding_seconds);
  work.gpu_seconds =
      work.cpu_seconds / gpu_speedup + options.n_init * (10 + passes + draws) * gpu_step_seconds;
  work.transfer_bytes = problem.matrix.size() * problem.matrix.type.bytes;
  work.input = problem.matrix.device;
  return work;
}

/// As many samples as a GPU has room for, beside what it keeps for all of them and the clusters.
template <class On>
Index batch_rows(On on, const Problem& problem) {
  constexpr Index kept_bytes = 48;  // Labels, weights, and the sort that fills empty clusters.
  constexpr Index center_cell_bytes = 64;
  constexpr Index fixed_bytes = Index{2} << 20;
  constexpr Index least_rows = 1024;
  const Index rows = problem.matrix.shape[0];
  const Index columns = problem.matrix.shape[1];
  if (!On::is_gpu) {
    return rows;
  }
  const Index upload_bytes =
      problem.matrix.device.is_gpu() ? 0 : columns * problem.matrix.type.bytes;
  const Index spare = on.queue().available() / 16 * 15 - fixed_bytes - rows * kept_bytes -
                      problem.k * half_columns(columns) * center_cell_bytes;
  return std::max(spare / (upload_bytes + half_copy_bytes(columns)), least_rows);
}

template <class On, class T>
double find_reach(On on, const Problem& problem, Samples<T>& samples, const Array<double>& origin) {
  const double offset = Survey<On, T>::greatest_offset(on, samples, origin.read(on).data);
  if (offset > greatest_magnitude || (offset > 0 && offset < least_magnitude)) {
    linalg::require_finite(on.context(), problem.matrix, "X", *problem.source);
    throw InvalidInput(fmt::format("the values of X spread over {}; scale that to within {} to {}",
                                   offset, least_magnitude, greatest_magnitude));
  }
  return offset > 0 ? std::ldexp(2.0, std::ilogb(offset)) : 1;
}

/// The sums are in fixed point, so one enormous value can leave them too coarse for the rest.
Clustering resolved(Clustering found, const Problem& problem, double reach) {
  const double* sizes = found.sizes.read().data;
  const double weight = std::accumulate(sizes, sizes + problem.k, 0.0);
  const double step = std::ldexp(reach, 1 - 2 * limb_bits(problem.matrix.shape[0]));
  const double radius = std::sqrt(found.inertia / weight);
  if (found.iterations > 0 && radius > 0 && step > 1e-3 * radius) {
    throw InvalidInput(
        fmt::format("X has values about {:.0e} from the rest, too far to resolve its clusters; "
                    "drop the rows that hold a fill value or such an outlier",
                    reach));
  }
  return found;
}

/// Samples that do not fit a GPU are read faster by the CPU than they could be sent k times.
template <class On, class T>
Array<Index> draw_seeds(On on, Samples<T>& samples, const Array<double>& origin, double reach,
                        Index k, const KmeansOptions& options, int attempt) {
  if (std::get<Seeding>(options.init) == Seeding::random) {
    return Seeds<On, T>::at_random(on, samples, k, options.seed, attempt);
  }
  if (On::is_gpu && samples.is_on_host() &&
      samples.rows() * seeding_bytes(samples.columns(), k) > on.queue().available() / 8 * 7) {
    const exec::Cpu cpu(on.context());
    Samples<T> on_host = samples.on_host(cpu);
    return Seeds<exec::Cpu, T>::plus_plus(cpu, on_host, {origin.read().data, reach}, k,
                                          options.seed, attempt);
  }
  return Seeds<On, T>::plus_plus(on, samples, {origin.read(on).data, reach}, k, options.seed,
                                 attempt);
}

template <class T, class On>
Clustering cluster_on(On on, const Problem& problem, const KmeansOptions& options) {
  Samples<T> samples(on, problem.matrix, problem.weights, batch_rows(on, problem));
  const Array<double> origin = Survey<On, T>::origin(on, samples);
  const Frame frame{origin.read(on).data, find_reach(on, problem, samples, origin)};
  const double variance = options.tol > 0 ? Survey<On, T>::variance(on, samples, frame.origin) : 0;
  const Limits limits{options.max_iter, options.tol * variance, problem.greatest_weight};
  if (problem.start.size() > 0) {
    return resolved(Lloyd<On, T>::run(on, samples, frame, problem.start, limits), problem,
                    frame.reach);
  }

  // The same clusters in another order differ in inertia by rounding at most, and are no better.
  constexpr double rounding = 1e-13;
  Clustering best;
  for (int attempt = 0; attempt < options.n_init; ++attempt) {
    const Array<double, 2> start = Survey<On, T>::gather(
        on, samples, draw_seeds(on, samples, origin, frame.reach, problem.k, options, attempt));
    Clustering found = Lloyd<On, T>::run(on, samples, frame, start, limits);
    if (attempt == 0 || found.inertia < best.inertia * (1 - rounding)) {
      best = std::move(found);
    }
  }
  return resolved(std::move(best), problem, frame.reach);
}

Clustering cluster(Context& context, const Problem& problem, const KmeansOptions& options) {
  return exec::dispatch(context, context.choose(estimate(problem, options)), [&](auto on) {
    return problem.matrix.type == dtype_of<float> ? cluster_on<float>(on, problem, options)
                                                  : cluster_on<double>(on, problem, options);
  });
}

}  // namespace

Clustering kmeans(Context& context, const io::Table& samples, Index k,
                  const KmeansOptions& options) {
  check_options(options);
  Problem problem{&samples, read_samples(context, samples), k};
  if (k < 1 || k > samples.rows()) {
    throw InvalidInput(
        fmt::format("k must be from 1 to {}, the number of samples, not {}", samples.rows(), k));
  }
  read_weights(context, options.sample_weight, problem);
  if (const auto* start = std::get_if<AnyArray>(&options.init)) {
    if (start->shape().empty() || start->shape().size() > 2) {
      throw InvalidInput(fmt::format("init must have 2 axes, not {}", start->shape().size()));
    }
    read_start(context, start->read(), "init", problem);
  }
  return cluster(context, problem, options);
}

Clustering kmeans_predict(Context& context, const io::Table& samples, const io::Table& centers,
                          const PredictOptions& options) {
  Problem problem{&samples, read_samples(context, samples), centers.rows()};
  read_weights(context, options.sample_weight, problem);
  read_start(context, centers, "centers", problem);
  return cluster(context, problem, {.max_iter = 0, .tol = 0});
}

}  // namespace cupola::learn
