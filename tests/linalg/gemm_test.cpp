#include "cupola/linalg/gemm.hpp"

#include <cmath>

#include "cupola/core/random.hpp"
#include "support/support.hpp"

namespace cupola::linalg {
namespace {

enum class Layout { rows, columns, backward };

/// Small whole numbers, whose products are exact.
template <class T>
struct Operand {
  Operand(Index rows, Index columns, Layout layout) : cells(2 * rows * columns + 1) {
    for (Index cell = 0; cell < std::ssize(cells); ++cell) {
      cells[cell] = static_cast<T>(Random(rows, columns).below(cell, 7)) - 3;
    }
    const Extent shape{rows, columns};
    view = layout == Layout::rows      ? View<T, 2>(cells.data(), shape)
           : layout == Layout::columns ? View<T, 2>(cells.data(), shape, Extent{Index{1}, rows})
                                       : View<T, 2>(&cells.back(), shape, {-2 * columns, -2});
  }

  std::vector<T> cells;
  View<T, 2> view;
};

template <class T>
void expect_exact(Context& context, Extent<3> size, Layout layout, T beta) {
  const Operand<T> a(size[0], size[1], layout);
  const Operand<T> b(size[1], size[2], layout);
  const Operand<T> before(size[0], size[2], layout);
  Operand<T> c(size[0], size[2], layout);
  if (beta == 0) {
    std::ranges::fill(c.cells, NAN);
  }
  gemm<T>(exec::Cpu(context), 2, a.view, b.view, beta, c.view);
  for (Index row = 0; row < size[0]; ++row) {
    for (Index column = 0; column < size[2]; ++column) {
      T sum = 0;
      for (Index term = 0; term < size[1]; ++term) {
        sum += a.view(row, term) * b.view(term, column);
      }
      ASSERT_EQ(c.view(row, column), 2 * sum + beta * before.view(row, column))
          << size[0] << " x " << size[1] << " x " << size[2];
    }
  }
}

using Gemm = testing::OnVariant;
CUPOLA_TEST_ON(Gemm, testing::cpu_variants());

TEST_P(Gemm, IsExactOnSmallIntegers) {
  for (const Extent<3> size : {Extent<3>{1, 1, 1}, Extent<3>{3, 0, 2}, Extent<3>{391, 5, 131},
                               Extent<3>{55, 259, 41}, Extent<3>{7, 4099, 19}}) {
    for (const Layout layout : {Layout::rows, Layout::columns, Layout::backward}) {
      expect_exact<float>(context(), size, layout, 0);
      expect_exact<double>(context(), size, layout, -3);
    }
  }
}

TEST_P(Gemm, RefusesMismatchedShapes) {
  const Operand<float> a(2, 3, Layout::rows);
  EXPECT_THAT([&] { gemm<float>(exec::Cpu(context()), 1, a.view, a.view, 0, a.view); },
              testing::throws<InvalidInput>("2 x 3"));
}

}  // namespace
}  // namespace cupola::linalg
