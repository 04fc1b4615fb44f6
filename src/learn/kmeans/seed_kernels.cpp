// Draws the first centres. k-means++ reads every sample once for each centre, so it works on a
// float copy laid out for that, and never waits for a GPU between its draws.

#include "cupola/core/random.hpp"
#include "cupola/exec/for_each.hpp"
#include "cupola/exec/reduce.hpp"
#include "cupola/exec/scan.hpp"
#include "cupola/exec/sort.hpp"
#include "learn/kmeans/steps.hpp"

namespace cupola::learn::lloyd {
namespace {

using exec::Backend;

constexpr int item_rows = Backend::is_gpu ? 4 : 16;     // One load.
constexpr int panel_rows = Backend::is_gpu ? 128 : 16;  // One load by a warp.
constexpr int trial_group = 8;                          // Their distances stay in registers.
constexpr Index block_rows = 128;  // A draw finds its block by bisection, then walks through it.

/// A number for each of the neighbouring samples that are worked on together.
struct alignas(item_rows * sizeof(float)) Item {
  float of_row[item_rows];
};

CUPOLA_FN Item& item_at(float& first) {
  return reinterpret_cast<Item&>(first);
}

CUPOLA_FN Item item_at(const float& first) {
  return reinterpret_cast<const Item&>(first);
}

/// The samples in the order of a hash of their values, so that neither their given order nor
/// repeating one in place of weighting it changes what is drawn. Padded with weights of 0.
struct Panels {
  Array<Index> rows;       ///< The sample at each place.
  Array<float, 3> points;  ///< By panel, column and place in the panel.
  Array<float> weights;    ///< Relative to the greatest; empty if there are none.
};

template <class T>
Array<Index> order_by_hash(Backend on, Samples<T>& samples) {
  Array<std::uint64_t> hashes(samples.rows());
  Array<Index> order(samples.rows());
  const View<std::uint64_t> keys = hashes.write(on);
  const View<Index> rows = order.write(on);
  for (Index number = 0; number < samples.batches(); ++number) {
    const Batch<T> batch = samples.batch(number);
    exec::for_each(
        on, batch.rows(),
        [=] CUPOLA_FN(Index row) {
          std::uint64_t hash = 0;
          for (int column = 0; column < batch.columns(); ++column) {
            const double value = batch.point(row)[column] + 0.0;  // -0 becomes 0.
            hash = (hash ^ hash >> 29 ^ copy_bits<std::uint64_t>(value)) * 0x9E3779B97F4A7C15 + 1;
          }
          keys[batch.first + row] = hash;
          rows[batch.first + row] = batch.first + row;
        },
        exec::Grain::for_cost(batch.columns()));
  }
  exec::sort(on, keys, rows);
  return order;
}

template <class T>
Panels make_panels(Backend on, Samples<T>& samples, Frame frame) {
  const Index count = samples.rows();
  const Index places = round_up(count, block_rows);
  Panels panels{order_by_hash(on, samples),
                Array<float, 3>({places / panel_rows, samples.columns(), panel_rows}),
                Array<float>(samples.weights().size())};
  const View<const Index> rows = panels.rows.read(on);
  const View<float, 3> points = panels.points.write(on);
  const double scale =
      0x1p45 / frame.reach;  // Squares have the most room below, and do not overflow.
  for (Index number = 0; number < samples.batches(); ++number) {
    const Batch<T> batch = samples.batch(number);
    exec::for_each(on, points.shape, [=] CUPOLA_FN(Index panel, Index column, Index lane) {
      const Index sample = rows[lesser(panel * panel_rows + lane, count - 1)];
      if (batch.holds(sample)) {
        const double offset = batch.point(sample - batch.first)[column] - frame.origin[column];
        points(panel, column, lane) = static_cast<float>(offset * scale);
      }
    });
  }
  if (samples.weights().size() > 0) {
    const View<const double> given = samples.weights().read(on);
    const View<float> weights = panels.weights.write(on);
    const double most = exec::reduce(on, given, 0.0, exec::Greatest{});
    exec::for_each(on, count, [=] CUPOLA_FN(Index place) {
      weights[place] = static_cast<float>(given[rows[place]] / most);
    });
  }
  return panels;
}

/// For each trial centre, what the samples' potentials would be if it were added: their weights
/// times their squared distances to the nearest centre.
struct Trials {
  View<float, 2> potentials;
  View<double, 2> blocks;  ///< Their sums by block.
  View<double> totals;
  View<Index> places;  ///< Of the trial centres.

  CUPOLA_FN Index best() const {
    Index found = 0;
    for (Index trial = 1; trial < totals.size(); ++trial) {
      found = totals[trial] < totals[found] ? trial : found;
    }
    return found;
  }
};

void add_up(Backend on, Trials trials) {
  const float* potentials = trials.potentials.data;
  double* blocks = trials.blocks.data;
  exec::reduce_rows(
      on, {trials.blocks.size(), block_rows / item_rows}, 0.0,
      [=] CUPOLA_FN(Index block, Index item) {
        float total = 0;
        for (const float part : item_at(potentials[block * block_rows + item * item_rows]).of_row) {
          total += part;
        }
        return total;
      },
      exec::Plus{}, [=] CUPOLA_FN(Index block, double total) { blocks[block] = total; });
  exec::reduce_rows(
      on, trials.blocks.shape, 0.0,
      [=] CUPOLA_FN(Index trial, Index block) { return trials.blocks(trial, block); }, exec::Plus{},
      [=] CUPOLA_FN(Index trial, double total) { trials.totals[trial] = total; });
}

/// Takes the best trial as a centre: its potentials become the present ones, and `running` their
/// running sums by block.
void accept(Backend on, Trials trials, View<float> potentials, View<double> running) {
  exec::for_each(
      on, potentials.size() / item_rows,
      [=] CUPOLA_FN(Index item) {
        const Index place = item * item_rows;
        item_at(potentials[place]) = item_at(trials.potentials(trials.best(), place));
      },
      exec::Grain::for_cost(item_rows));
  exec::scan(
      on, running.size(), 0.0,
      [=] CUPOLA_FN(Index block) { return trials.blocks(trials.best(), block); }, exec::Plus{},
      [=] CUPOLA_FN(Index block, double total) { running[block] = total; });
}

/// Draws places in proportion to their potentials; the first place if those are all 0.
void draw(Backend on, View<const float> potentials, View<const double> running, Random random,
          Index first_draw, View<Index> places) {
  exec::for_each(on, places.size(), [=] CUPOLA_FN(Index trial) {
    const double target = (1 - random.uniform(first_draw + trial)) * running[running.size() - 1];
    const Index block = partition_point(0, running.size() - 1,
                                        [&](Index other) { return running[other] < target; });
    double sum = block > 0 ? running[block - 1] : 0;
    int found = 0;
    CUPOLA_UNROLL
    for (int place = 0; place < block_rows; ++place) {
      const float potential = potentials.data[block * block_rows + place];
      found = potential > 0 && sum < target ? place : found;
      sum += potential;
    }
    places[trial] = block * block_rows + found;
  });
}

struct alignas(16) Coordinates {
  float of_trial[trial_group];
};

/// Fills the potentials of the `trial_group` trials from `first`. The first centre has no others
/// to compete with.
void try_centers(Backend on, const Panels& panels, View<const float> potentials, Trials trials,
                 Index first, bool is_alone, View<Coordinates> centers) {
  const View<const float, 3> points = panels.points.read(on);
  const View<const float> weights = panels.weights.read(on);
  const Index columns = points.shape[1];
  const Index samples = panels.rows.size();
  const Index count = lesser<Index>(trial_group, trials.places.size() - first);
  exec::for_each(on, Extent{columns, Index{trial_group}}, [=] CUPOLA_FN(Index column, Index trial) {
    const Index place = trials.places[first + lesser(trial, count - 1)];
    centers[column].of_trial[trial] = points(place / panel_rows, column, place % panel_rows);
  });
  exec::for_each(
      on, potentials.size() / item_rows,
      [=] CUPOLA_FN(Index item) {
        const Index place = item * item_rows;
        const float* cells = &points(place / panel_rows, 0, place % panel_rows);
        float distances[trial_group][item_rows] = {};
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
        for (Index column = 0; column < columns; ++column) {
          const Coordinates center = centers.data[column];
          const Item coordinates = item_at(cells[column * panel_rows]);
          CUPOLA_VECTORISE
          for (int lane = 0; lane < item_rows; ++lane) {
            CUPOLA_UNROLL
            for (int trial = 0; trial < trial_group; ++trial) {
              const float difference = coordinates.of_row[lane] - center.of_trial[trial];
              distances[trial][lane] += difference * difference;
            }
          }
        }
        float weight[item_rows];
        const Item present = item_at(potentials[place]);
        for (int lane = 0; lane < item_rows; ++lane) {
          const bool is_padding = place + lane >= samples;
          weight[lane] = is_padding ? 0 : weights.size() > 0 ? weights.data[place + lane] : 1;
        }
        CUPOLA_UNROLL
        for (int trial = 0; trial < trial_group; ++trial) {
          if (trial < count) {
            Item tried;
            CUPOLA_VECTORISE
            for (int lane = 0; lane < item_rows; ++lane) {
              tried.of_row[lane] = lesser(is_alone ? HUGE_VALF : present.of_row[lane],
                                          weight[lane] * distances[trial][lane]);
            }
            item_at(trials.potentials(first + trial, place)) = tried;
          }
        }
      },
      exec::Grain::for_cost(columns));
}

}  // namespace

template <class On, class T>
Array<Index> Seeds<On, T>::plus_plus(On on, Samples<T>& samples, Frame frame, Index k, Index seed,
                                     Index stream) {
  const Panels panels = make_panels(on, samples, frame);
  const Index count = samples.rows();
  const Index width = trial_count(k);
  const Index blocks = divide_up(count, block_rows);
  Array<float, 2> tried({width, blocks * block_rows});
  Array<double, 2> block_sums({width, blocks});
  Array<double> totals(width);
  Array<Index> places(width);
  Array<float> potentials(blocks * block_rows);
  Array<double> running(blocks);
  Array<Coordinates> centers(samples.columns());
  Array<Index> seeds(k);
  const Trials all{tried.write(on), block_sums.write(on), totals.write(on), places.write(on)};
  const Trials one{all.potentials.slice(0, 1), all.blocks.slice(0, 1), all.totals.slice(0, 1),
                   all.places.slice(0, 1)};

  const View<const float> weights = panels.weights.read(on);
  exec::for_each(on, potentials.size(), [=] CUPOLA_FN(Index place) {
    one.potentials(0, place) = place >= count ? 0 : weights.size() > 0 ? weights[place] : 1;
  });
  add_up(on, one);

  const View<const Index> rows = panels.rows.read(on);
  const View<Index> picks = seeds.write(on);
  for (Index pick = 0; pick < k; ++pick) {
    const Trials trials = pick == 0 ? one : all;
    accept(on, pick <= 1 ? one : all, potentials.write(on), running.write(on));
    draw(on, potentials.read(on), running.read(on), Random(seed, stream), pick * width,
         trials.places);
    for (Index first = 0; first < trials.places.size(); first += trial_group) {
      try_centers(on, panels, potentials.read(on), trials, first, pick == 0, centers.write(on));
    }
    add_up(on, trials);
    exec::for_each(on, 1,
                   [=] CUPOLA_FN(Index) { picks[pick] = rows[trials.places[trials.best()]]; });
    if (pick % 16 == 15) {
      on.queue().synchronize();  // Or cancelling would wait for all that is queued.
    }
    on.context().report("k-means++", pick + 1, k);
  }
  return seeds;
}

/// The k earliest of exponential clocks that run at the samples' weights.
template <class On, class T>
Array<Index> Seeds<On, T>::at_random(On on, Samples<T>& samples, Index k, Index seed,
                                     Index stream) {
  Array<double> clocks(samples.rows());
  Array<Index> order(samples.rows());
  const View<double> times = clocks.write(on);
  const View<Index> rows = order.write(on);
  const View<const double> weights = samples.weights().read(on);
  const Random random(seed, stream);
  exec::for_each(on, samples.rows(), [=] CUPOLA_FN(Index row) {
    times[row] = -log(1 - random.uniform(row)) / (weights.size() > 0 ? weights[row] : 1);
    rows[row] = row;
  });
  exec::sort(on, times, rows);
  return order.slice(0, k);
}

template struct Seeds<Backend, float>;
template struct Seeds<Backend, double>;

}  // namespace cupola::learn::lloyd
