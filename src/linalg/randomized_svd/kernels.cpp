#include "linalg/randomized_svd/kernels.hpp"

#include <cmath>

#include "cupola/exec/for_each.hpp"
#include "cupola/exec/reduce.hpp"
#include "linalg/views.hpp"

namespace cupola::linalg::svd {
namespace {

struct Range {
  double least;
  double greatest;
};

/// Combines `map(cell)` over a panel.
template <class T, class Total, class Map, class Combine>
Total reduce_cells(exec::Backend on, View<const T, 2> panel, Total identity, Map map,
                   Combine combine) {
  const View<const T, 2> lines = lines_of(panel);
  Array<Total> totals(lines.shape[0]);
  exec::reduce_rows(
      on, lines.shape, identity,
      [=] CUPOLA_FN(Index line, Index i) { return map(lines.data[line * lines.strides[0] + i]); },
      combine, exec::detail::WriteView<Total>{totals.write(on)});
  return exec::reduce(on, totals.read(on), identity, combine);
}

}  // namespace

template <class On>
void BlockKernels<On>::randomize(On on, View<double, 2> block, Random random) {
  const double bound = 1 / std::sqrt(static_cast<double>(block.shape[0]));
  exec::for_each(on, block.shape, [=] CUPOLA_FN(Index row, Index column) {
    block(row, column) = bound * (2 * random.uniform(row * block.shape[1] + column) - 1);
  });
}

template <class On>
void BlockKernels<On>::add(On on, View<double, 2> y, double factor, View<const double, 2> x) {
  exec::for_each(on, y.shape, [=] CUPOLA_FN(Index row, Index column) {
    y(row, column) += factor * x(row, column);
  });
}

template <class On>
void BlockKernels<On>::find_signs(On on, View<const double, 2> block, View<double> signs) {
  exec::reduce_rows(
      on, {signs.size(), block.shape[0]}, Range{0, 0},
      [=]
      CUPOLA_FN(Index column, Index row) { return Range{block(row, column), block(row, column)}; },
      [] CUPOLA_FN(Range a, Range b) {
        return Range{lesser(a.least, b.least), greater(a.greatest, b.greatest)};
      },
      [=] CUPOLA_FN(Index column, Range range) {
        signs[column] = range.greatest >= -range.least ? 1 : -1;
      });
}

template <class On>
void BlockKernels<On>::multiply_sparse(On on, SparseLines lines, View<const double, 2> x,
                                       View<double, 2> y) {
  // A GPU's threads share a row of x; a CPU's vectors do.
  constexpr Index group = On::is_gpu ? 1 : 64;
  const Index line_cost = divide_up(lines.values.size(), y.shape[0]) * group;
  exec::for_each(
      on, Extent{y.shape[0], divide_up(y.shape[1], group)},
      [=] CUPOLA_FN(Index line, Index part) {
        const Index count = group == 1 ? 1 : lesser(group, y.shape[1] - part * group);
        double sums[group] = {};
        for (Index entry = lines.offsets[line]; entry < lines.offsets[line + 1]; ++entry) {
          const double* const row = &x(lines.indices[entry], part * group);
          for (Index i = 0; i < count; ++i) {
            sums[i] += lines.values[entry] * row[i];
          }
        }
        for (Index i = 0; i < count; ++i) {
          y(line, part * group + i) = sums[i];
        }
      },
      exec::Grain::for_cost(line_cost / 8));
}

template <class On, class T>
double PanelKernels<On, T>::largest(On on, View<const T, 2> panel) {
  // Without their signs, numbers are ordered as their bits are, and NaNs come last.
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  const T found = copy_bits<T>(reduce_cells(
      on, panel, Bits{0}, [] CUPOLA_FN(T cell) { return copy_bits<Bits>(cell) << 1 >> 1; },
      exec::Greatest{}));
  return std::isnan(found) ? HUGE_VAL : found;
}

template <class On, class T>
double PanelKernels<On, T>::sum_of_squares(On on, View<const T, 2> panel) {
  return reduce_cells(
      on, panel, 0.0, [] CUPOLA_FN(double cell) { return cell * cell; }, exec::Plus{});
}

template <class On, class T>
void PanelKernels<On, T>::add_means(On on, View<const T, 2> panel, Index divisor,
                                    View<double> means) {
  // Runs of rows are summed first, so that neighbouring threads read neighbouring cells.
  constexpr Index run_rows = 128;
  const Index runs = divide_up(panel.shape[0], run_rows);
  const Index row_step = lies_by_rows(panel) ? 1 : runs;
  const Index run_step = lies_by_rows(panel) ? run_rows : 1;
  const bool by_rows = lies_by_rows(panel);
  Array<double, 2> storage({runs, panel.shape[1]});
  const View<double, 2> sums = storage.write(on);
  exec::for_each(
      on, by_rows ? sums.shape : sums.transposed().shape,
      [=] CUPOLA_FN(Index slow, Index fast) {
        const Index run = by_rows ? slow : fast;
        const Index column = by_rows ? fast : slow;
        const Index end = lesser(panel.shape[0], run * run_step + run_rows * row_step);
        double sum = 0;
        for (Index row = run * run_step; row < end; row += row_step) {
          sum += panel(row, column);
        }
        sums(run, column) = sum;
      },
      exec::Grain::for_cost(run_rows));
  exec::reduce_rows(
      on, {panel.shape[1], runs}, 0.0,
      [=] CUPOLA_FN(Index column, Index run) { return sums(run, column); }, exec::Plus{},
      [=]
      CUPOLA_FN(Index column, double sum) { means[column] += sum / static_cast<double>(divisor); });
}

template <class On, class T>
void PanelKernels<On, T>::adjust(On on, View<const T, 2> panel, View<const double, 2> offsets,
                                 double scale, View<T, 2> out) {
  if (!lies_by_rows(panel)) {
    panel = panel.transposed();
    offsets = offsets.transposed();
    out = out.transposed();
  }
  exec::for_each(on, panel.shape, [=] CUPOLA_FN(Index line, Index i) {
    out(line, i) = static_cast<T>((panel(line, i) - offsets(line, i)) * scale);
  });
}

template <class On, class T>
void PanelKernels<On, T>::copy_signed(On on, View<const double, 2> block, View<const double> signs,
                                      View<T, 2> out) {
  exec::for_each(on, out.shape, [=] CUPOLA_FN(Index row, Index column) {
    out(row, column) = static_cast<T>(signs[column] * block(row, column));
  });
}

template struct BlockKernels<exec::Backend>;
template struct PanelKernels<exec::Backend, float>;
template struct PanelKernels<exec::Backend, double>;

}  // namespace cupola::linalg::svd
