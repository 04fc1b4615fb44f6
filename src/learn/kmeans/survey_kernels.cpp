// What is learnt of the samples before any clustering.

#include "learn/kmeans/cells.hpp"
#include "learn/kmeans/steps.hpp"

namespace cupola::learn::lloyd {

template <class On, class T>
Array<T, 2> Survey<On, T>::by_rows(On on, View<const T, 2> matrix) {
  Array<T, 2> copy(matrix.shape);
  const View<T, 2> cells = copy.write(on);
  exec::for_each(on, matrix.shape, [=] CUPOLA_FN(Index row, Index column) {
    cells(row, column) = matrix(row, column);
  });
  return copy;
}

template <class On, class T>
Array<double, 2> Survey<On, T>::gather(On on, Samples<T>& samples, const Array<Index>& rows) {
  Array<double, 2> gathered({rows.size(), samples.columns()});
  const View<double, 2> cells = gathered.write(on);
  const View<const Index> wanted = rows.read(on);
  for (Index number = 0; number < samples.batches(); ++number) {
    const Batch<T> batch = samples.batch(number);
    exec::for_each(on, cells.shape, [=] CUPOLA_FN(Index place, Index column) {
      if (batch.holds(wanted[place])) {
        cells(place, column) = batch.point(wanted[place] - batch.first)[column];
      }
    });
  }
  return gathered;
}

template <class On, class T>
Array<double> Survey<On, T>::origin(On on, Samples<T>& samples) {
  const Index count = lesser<Index>(samples.rows(), 63);
  std::vector<Index> rows(count);
  for (Index place = 0; place < count; ++place) {
    rows[place] = place * samples.rows() / count;
  }
  const Array<double, 2> gathered = gather(on, samples, Array<Index>(rows));
  const View<const double, 2> cells = gathered.read(on);

  Array<double> medians(samples.columns());
  const View<double> median = medians.write(on);
  on.queue().clear(median.data, median.size() * Index{sizeof(double)});
  exec::for_each(
      on, cells.shape,
      [=] CUPOLA_FN(Index place, Index column) {
        const double value = cells(place, column);
        int rank = 0;
#ifdef __CUDA_ARCH__
#pragma unroll 21
#endif
        for (Index other = 0; other < count; ++other) {
          const double rival = cells(other, column);
          rank += (other < place ? rival <= value : rival < value) ? 1 : 0;
        }
        if (rank == count / 2) {
          median[column] = value;
        }
      },
      exec::Grain::for_cost(count));
  return medians;
}

template <class On, class T>
double Survey<On, T>::greatest_offset(On on, Samples<T>& samples, const double* origin) {
  double most = 0;
  for (Index number = 0; number < samples.batches(); ++number) {
    const Batch<T> batch = samples.batch(number);
    // The bits of magnitudes are in their order, with NaN above infinity.
    const auto offset = copy_bits<double>(reduce_cells<Index>(
        on, batch.points.shape,
        [=] CUPOLA_FN(Index row, Index column) {
          return copy_bits<Index>(batch.point(row)[column] - origin[column]) & INT64_MAX;
        },
        exec::Greatest{}));
    most = std::isnan(offset) ? HUGE_VAL : greater(most, offset);
  }
  return most;
}

namespace {

struct Moments {
  double weight = 0;
  double sum = 0;
  double squares = 0;

  CUPOLA_FN Moments operator+(const Moments& other) const {
    return {weight + other.weight, sum + other.sum, squares + other.squares};
  }
};

}  // namespace

template <class On, class T>
double Survey<On, T>::variance(On on, Samples<T>& samples, const double* origin) {
  constexpr Index slab_rows = 256;
  Array<Moments> columns(std::vector<Moments>(samples.columns()));
  const View<Moments> totals = columns.modify(on);
  for (Index number = 0; number < samples.batches(); ++number) {
    const Batch<T> batch = samples.batch(number);
    Array<Moments, 2> slabs({divide_up(batch.rows(), slab_rows), samples.columns()});
    const View<Moments, 2> parts = slabs.write(on);
    exec::for_each(
        on, parts.shape,
        [=] CUPOLA_FN(Index slab, Index column) {
          const Index last = lesser(batch.rows(), (slab + 1) * slab_rows);
          Moments part;
          for (Index row = slab * slab_rows; row < last; ++row) {
            const double offset = batch.point(row)[column] - origin[column];
            const double weight = batch.weight(row);
            part = part + Moments{weight, weight * offset, weight * offset * offset};
          }
          parts(slab, column) = part;
        },
        exec::Grain::for_cost(slab_rows));
    exec::reduce_rows(
        on, parts.transposed().shape, Moments{},
        [=] CUPOLA_FN(Index column, Index slab) { return parts(slab, column); }, exec::Plus{},
        [=]
        CUPOLA_FN(Index column, const Moments& part) { totals[column] = totals[column] + part; });
  }
  double total = 0;
  for (const Moments& column : columns.to_vector()) {
    const double mean = column.sum / column.weight;
    total += greater(column.squares / column.weight - mean * mean, 0.0);
  }
  return total / static_cast<double>(samples.columns());
}

template struct Survey<exec::Backend, float>;
template struct Survey<exec::Backend, double>;

}  // namespace cupola::learn::lloyd
