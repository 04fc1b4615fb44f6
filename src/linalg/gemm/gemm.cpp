// Cuts a product into tasks. The cuts depend on the shape alone, and so the rounding does too.

#include "cupola/linalg/gemm.hpp"

#include <fmt/format.h>

#include <vector>

#include "linalg/gemm/block.hpp"
#include "linalg/views.hpp"

namespace cupola::linalg {
namespace {

/// A block of c. Each task packs its own part of b, which this many rows make cheap.
constexpr Index task_rows = 384;
constexpr Index task_columns = 128;

/// A product with fewer blocks than this is also cut along its sums, in pieces of at least...
constexpr Index wanted_tasks = 32;
constexpr Index least_piece = 2048;

/// The part of `whole` that gives the `block`-th block of its c.
template <class T>
detail::BlockProduct<T> block_of(const detail::BlockProduct<T>& whole, Index block) {
  const Index across = divide_up(whole.c.shape[1], task_columns);
  const Index row = block / across * task_rows;
  const Index column = block % across * task_columns;
  const Index rows = lesser(task_rows, whole.c.shape[0] - row);
  const Index columns = lesser(task_columns, whole.c.shape[1] - column);
  return {whole.alpha, whole.a.slice(row, rows), columns_of(whole.b, column, columns), whole.beta,
          columns_of(whole.c.slice(row, rows), column, columns)};
}

template <class T>
void multiply_in_pieces(Context& context, const detail::BlockProduct<T>& whole, Index blocks,
                        Index pieces) {
  const View<T, 2> c = whole.c;
  const Index depth = whole.a.shape[1];
  std::vector<T> partial(pieces * c.size());
  context.parallel(pieces * blocks, [&](Index task) {
    const Index piece = task / blocks;
    const Index first = depth * piece / pieces;
    const Index count = depth * (piece + 1) / pieces - first;
    detail::multiply_block(
        block_of<T>({1, columns_of(whole.a, first, count), whole.b.slice(first, count), 0,
                     View<T, 2>(&partial[piece * c.size()], c.shape)},
                    task % blocks));
  });
  context.parallel(c.shape[0], [&](Index row) {
    T* const total = &partial[row * c.shape[1]];
    for (Index piece = 1; piece < pieces; ++piece) {
      for (Index column = 0; column < c.shape[1]; ++column) {
        total[column] += total[piece * c.size() + column];
      }
    }
    for (Index column = 0; column < c.shape[1]; ++column) {
      const T kept = whole.beta == 0 ? 0 : whole.beta * c(row, column);
      c(row, column) = whole.alpha * total[column] + kept;
    }
  });
}

}  // namespace

template <class T>
void gemm(exec::Cpu on, T alpha, View<const T, 2> a, View<const T, 2> b, T beta, View<T, 2> c) {
  if (a.shape[1] != b.shape[0] || a.shape[0] != c.shape[0] || b.shape[1] != c.shape[1]) {
    throw InvalidInput(fmt::format("a {} x {} matrix times a {} x {} one is not {} x {}",
                                   a.shape[0], a.shape[1], b.shape[0], b.shape[1], c.shape[0],
                                   c.shape[1]));
  }
  exec::detail::require_on(on, "gemm", a, b, c);
  if (c.size() == 0) {
    return;
  }
  const detail::BlockProduct<T> whole{alpha, a, b, beta, c};
  const Index blocks = divide_up(c.shape[0], task_rows) * divide_up(c.shape[1], task_columns);
  const Index pieces = lesser(wanted_tasks / blocks, a.shape[1] / least_piece);
  if (pieces > 1) {
    multiply_in_pieces(on.context(), whole, blocks, pieces);
    return;
  }
  on.context().parallel(blocks, [&](Index block) { multiply_block(block_of(whole, block)); });
}

template void gemm(exec::Cpu, float, View<const float, 2>, View<const float, 2>, float,
                   View<float, 2>);
template void gemm(exec::Cpu, double, View<const double, 2>, View<const double, 2>, double,
                   View<double, 2>);

}  // namespace cupola::linalg
