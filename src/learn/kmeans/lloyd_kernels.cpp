// Lloyd's iterations: give each sample to its nearest centre, then put each centre at the mean of
// its samples.

#include "cupola/core/tuning.hpp"
#include "cupola/exec/for_each.hpp"
#include "cupola/exec/reduce.hpp"
#include "cupola/exec/sort.hpp"
#include "learn/kmeans/cells.hpp"
#include "learn/kmeans/steps.hpp"

namespace cupola::learn::lloyd {
namespace {

using exec::Backend;
using Halt = Status::Halt;

/// The state of one run.
template <class T>
struct Run {
  Samples<T>& samples;
  Frame frame;
  Limits limits;
  Array<std::int32_t> labels = {};
  Array<double, 2> centers[2] = {};  ///< Of even and odd iterations.
  Array<unsigned long long, 4> cells = {};
  Sums sums = {};
  Array<Status> status = {};

  bool is_tuned = false;
  Array<std::int32_t> nearest = {};
  std::conditional_t<Backend::is_gpu, HalfCopy, Bounds> screen = {};

  Index clusters() const { return centers[0].shape()[0]; }

  Pass<T> pass(Backend on, Index batch_number, int iteration) {
    const Batch<T> batch = samples.batch(batch_number);
    return {batch,
            frame,
            centers[iteration % 2].read(on),
            labels.modify(on).data + batch.first,
            sums,
            status.read(on).data};
  }
};

template <class T>
void start_sums(Backend on, Run<T>& run) {
  // A GPU's atomic additions queue up unless they spread over about this many cells.
  constexpr Index spread_cells = Backend::is_gpu ? 1 << 16 : 1 << 22;
  const Index pitch = round_up(run.samples.columns() + 1, 4);
  const Index copies = std::clamp<Index>(spread_cells / (run.clusters() * pitch), 1,
                                         Backend::is_gpu ? 4 : on.context().threads());
  run.cells = Array<unsigned long long, 4>({2, copies, run.clusters(), pitch});
  run.sums.cells = run.cells.write(on);
  on.queue().clear(run.sums.cells.data, run.cells.size() * Index{sizeof(Index)});

  const int spare_bits = limb_bits(run.samples.rows());
  run.sums.limb_scale = std::ldexp(1.0, spare_bits);
  run.sums.weight_scale = std::ldexp(1.0, spare_bits - 1 - std::ilogb(run.limits.greatest_weight));
  run.sums.coordinate_scale = run.sums.weight_scale / run.frame.reach;
}

template <class T>
void start_run(Backend on, Run<T>& run, const Array<double, 2>& start) {
  run.labels = Array<std::int32_t>(run.samples.rows());
  std::int32_t* labels = run.labels.write(on).data;
  exec::for_each(on, run.labels.size(), [=] CUPOLA_FN(Index row) { labels[row] = -1; });
  for (Array<double, 2>& centers : run.centers) {
    centers = Array<double, 2>(start.shape());
  }
  on.queue().copy(run.centers[0].write(on).data, start.read(on).data,
                  start.size() * Index{sizeof(double)});
  start_sums(on, run);
  run.status = Array<Status>(1);
  on.queue().clear(run.status.write(on).data, sizeof(Status));
  run.nearest = Array<std::int32_t>(run.samples.rows());
  run.is_tuned = !portable_only();
#ifdef __CUDACC__
  run.is_tuned = run.is_tuned && has_tensor_cores(on, run.clusters());
#endif
}

template <class T>
void measure_all(Backend on, Pass<T> pass, std::int32_t* nearest) {
  exec::for_each(
      on, pass.rows(),
      [=] CUPOLA_FN(Index row) {
        if (pass.status->is_running()) {
          nearest[row] = pass.nearest(row);
        }
      },
      exec::Grain::for_cost(pass.centers.size()));
}

/// Moves the samples whose nearest centre is no longer their own. On the CPU each copy of the sums
/// takes a range of rows at a time.
template <class T>
void move_samples(Backend on, Pass<T> pass, const std::int32_t* nearest) {
  const Index copies = pass.sums.cells.shape[1];
  const Index span = Backend::is_gpu ? 1 : divide_up(1 << 20, pass.columns());
  const Index items = Backend::is_gpu ? pass.rows() : copies;
  for (Index first = 0; first < pass.rows(); first += items * span) {
    exec::for_each(
        on, items,
        [=] CUPOLA_FN(Index item) {
          const Index last = lesser(first + (item + 1) * span, pass.rows());
          for (Index row = first + item * span; row < last && pass.status->is_running(); ++row) {
            if (nearest[row] != pass.labels[row]) {
              pass.move(row, pass.labels[row], nearest[row], pass.sums.copy(item % copies));
            }
          }
        },
        exec::Grain{1});
  }
}

template <class T>
void assign(Backend on, Run<T>& run, int iteration) {
  for (Index number = 0; number < run.samples.batches(); ++number) {
    const Pass<T> pass = run.pass(on, number, iteration);
#ifdef __CUDACC__
    if (run.is_tuned) {
      assign_on_tensor_cores(on, pass, run.screen);
      continue;
    }
#endif
    std::int32_t* nearest = run.nearest.write(on).data + pass.first;
    if (!run.is_tuned) {
      measure_all(on, pass, nearest);
    } else if constexpr (!Backend::is_gpu) {
      find_nearest(on, pass, nearest, run.screen);
    }
    move_samples(on, pass, nearest);
  }
}

/// Ends an iteration, unless a cluster is empty and `may_be_empty` is not set. The sums are exact,
/// so the centres stand still exactly when no sample of any weight has moved.
template <class T>
void average(Backend on, Run<T>& run, int iteration, bool may_be_empty) {
  const View<const double, 2> before = run.centers[iteration % 2].read(on);
  const View<double, 2> after = run.centers[1 - iteration % 2].write(on);
  Status* status = run.status.modify(on).data;
  const Sums sums = run.sums;
  const Frame frame = run.frame;
  exec::for_each(
      on, before.shape,
      [=] CUPOLA_FN(Index cluster, Index column) {
        if (!status->is_running()) {
          return;
        }
        const double weight = sums.total(cluster, before.shape[1]);
        const double mean = sums.total(cluster, column) / weight * frame.reach;
        after(cluster, column) = weight > 0 ? frame.origin[column] + mean : before(cluster, column);
      },
      exec::Grain::for_cost(sums.cells.shape[1]));

  const double tolerance = run.limits.shift;
  exec::reduce_rows(
      on, {1, before.size() + before.shape[0]}, 0.0,
      [=] CUPOLA_FN(Index, Index cell) {
        if (cell < before.size()) {
          const double move = after.data[cell] - before.data[cell];
          return move * move;
        }
        const bool is_filled =
            may_be_empty || sums.total(cell - before.size(), before.shape[1]) > 0;
        return is_filled ? 0 : -HUGE_VAL;
      },
      exec::Plus{},
      [=] CUPOLA_FN(Index, double shift) {
        if (status->is_running()) {
          status->halt = shift < 0            ? Halt::empty_cluster
                         : shift == 0         ? Halt::converged
                         : shift <= tolerance ? Halt::within_tolerance
                                              : Halt::none;
          status->iterations += shift < 0 ? 0 : 1;
        }
      });
}

template <class T>
Array<double> cluster_sizes(Backend on, const Run<T>& run) {
  Array<double> sizes(run.clusters());
  const View<double> size = sizes.write(on);
  const Sums sums = run.sums;
  const Index columns = run.samples.columns();
  exec::for_each(on, size.size(), [=] CUPOLA_FN(Index cluster) {
    size[cluster] = sums.total(cluster, columns) / sums.weight_scale;
  });
  return sizes;
}

/// Gives each empty cluster one of the samples that are farthest from their centres. None is taken
/// that has no weight, or that only rounding parts from its centre.
template <class T>
void fill_empty_clusters(Backend on, Run<T>& run, int iteration) {
  Array<double> distances(run.samples.rows());
  Array<std::int32_t> order(run.samples.rows());
  const View<double> keys = distances.write(on);
  const View<std::int32_t> rows = order.write(on);
  for (Index number = 0; number < run.samples.batches(); ++number) {
    const Pass<T> pass = run.pass(on, number, iteration);
    exec::for_each(
        on, pass.rows(),
        [=] CUPOLA_FN(Index row) {
          const double distance = pass.distance(row, pass.labels[row]);
          const double rounding =
              0x1p-96 * squared_distance(pass.point(row), pass.frame.origin, pass.columns());
          keys[pass.first + row] = pass.weight(row) > 0 && distance > rounding ? -distance : 1;
          rows[pass.first + row] = static_cast<std::int32_t>(pass.first + row);
        },
        exec::Grain::for_cost(pass.columns()));
  }
  exec::sort(on, keys, rows);

  const std::vector<double> sizes = cluster_sizes(on, run).to_vector();
  std::vector<std::int32_t> found;
  for (std::int32_t cluster = 0; cluster < run.clusters(); ++cluster) {
    if (sizes[cluster] <= 0) {
      found.push_back(cluster);
    }
  }
  const Array<std::int32_t> empties(found);
  const View<const std::int32_t> empty = empties.read(on);
  for (Index number = 0; number < run.samples.batches(); ++number) {
    const Pass<T> pass = run.pass(on, number, iteration);
    exec::for_each(
        on, empty.size(),
        [=] CUPOLA_FN(Index place) {
          if (keys[place] < 0 && pass.holds(rows[place])) {
            const Index row = rows[place] - pass.first;
            pass.move(row, pass.labels[row], empty[place], pass.sums.copy(0));
          }
        },
        exec::Grain{empty.size() + 1});  // One thread has the first copy of the sums.
  }
}

template <class T>
double inertia(Backend on, Run<T>& run, int iteration) {
  double total = 0;
  for (Index number = 0; number < run.samples.batches(); ++number) {
    const Pass<T> pass = run.pass(on, number, iteration);
    total += reduce_cells<double>(
        on, pass.points.shape,
        [=] CUPOLA_FN(Index row, Index column) {
          const double offset = pass.point(row)[column] - pass.center(pass.labels[row])[column];
          return pass.weight(row) * offset * offset;
        },
        exec::Plus{});
  }
  return total;
}

/// How many iterations to queue for one wait: several on a GPU, if that keeps cancelling prompt.
template <class T>
int burst_length(const Run<T>& run) {
  const double products =
      static_cast<double>(run.samples.rows()) * static_cast<double>(run.centers[0].size());
  return Backend::is_gpu && run.samples.is_whole() && products < (run.is_tuned ? 1e12 : 1e10) ? 8
                                                                                              : 1;
}

template <class T>
void resume(Backend on, Run<T>& run) {
  on.queue().clear(&run.status.modify(on).data->halt, sizeof(Halt));
}

template <class T>
Status iterate(Backend on, Run<T>& run) {
  Status status;
  while (status.is_running() && status.iterations < run.limits.iterations) {
    const int burst = lesser(burst_length(run), run.limits.iterations - status.iterations);
    for (int iteration = status.iterations; iteration < status.iterations + burst; ++iteration) {
      assign(on, run, iteration);
      average(on, run, iteration, false);
    }
    status = run.status.read()[0];
    if (status.halt == Halt::empty_cluster) {
      resume(on, run);
      fill_empty_clusters(on, run, status.iterations);
      average(on, run, status.iterations, true);
      status = run.status.read()[0];
    }
    on.context().report("k-means", status.iterations, run.limits.iterations);
  }
  return status;
}

}  // namespace

template <class On, class T>
Clustering Lloyd<On, T>::run(On on, Samples<T>& samples, Frame frame, const Array<double, 2>& start,
                             Limits limits) {
  Run<T> run{samples, frame, limits};
  start_run(on, run, start);
  const Status status = iterate(on, run);
  if (status.halt != Halt::converged) {
    resume(on, run);
    assign(on, run, status.iterations);
  }
  return {.labels = run.labels,
          .centers = run.centers[status.iterations % 2],
          .sizes = cluster_sizes(on, run),
          .inertia = inertia(on, run, status.iterations),
          .iterations = status.iterations,
          .stop = status.is_running()              ? KmeansStop::max_iter
                  : status.halt == Halt::converged ? KmeansStop::converged
                                                   : KmeansStop::tol,
          .device = on.device()};
}

template struct Lloyd<Backend, float>;
template struct Lloyd<Backend, double>;

}  // namespace cupola::learn::lloyd
