#include "cupola/linalg/randomized_svd.hpp"

#include <cmath>
#include <functional>
#include <numbers>

#include "support/support.hpp"

namespace cupola::linalg {
namespace {

using testing::throws;

/// A matrix of known singular values, whose vectors are cosines and so sum to zero.
template <class T>
class Known {
 public:
  Known(Index rows, Index columns, Index rank, const std::function<double(double)>& value_of,
        double offset = 0, bool by_rows = true)
      : exact_(rows * columns), stored_(rows * (columns + 1)) {
    cells = by_rows ? View<T, 2>(stored_.data(), {rows, columns}, Extent{columns + 1, Index{1}})
                    : View<T, 2>(stored_.data(), {columns, rows}).transposed();
    for (Index j = 1; j <= rank; ++j) {
      values.push_back(value_of(static_cast<double>(j)));
      const std::vector<double> left = cosine(rows, j);
      const std::vector<double> right = cosine(columns, j);
      for (Index cell = 0; cell < rows * columns; ++cell) {
        exact_[cell] += values.back() * left[cell / columns] * right[cell % columns];
      }
    }
    for (Index cell = 0; cell < rows * columns; ++cell) {
      cells(cell / columns, cell % columns) = static_cast<T>(exact_[cell] + offset);
    }
    values.resize(lesser(rows, columns));
  }

  /// `rounding` is relative to the largest value.
  void expect(const Svd& found, double tolerance = 1e-4,
              double rounding = 100 * std::numeric_limits<T>::epsilon()) const {
    const View<const T, 2> u = found.u.read().view<T, 2>();
    const View<const T, 2> v = found.vt.read().view<T, 2>().transposed();
    const View<const T> s = found.s.read().view<T>();
    const View<const double, 2> matrix(exact_.data(), cells.shape);
    const double unit = values[0] > 0 ? values[0] : 1;
    EXPECT_TRUE(found.converged) << found.error;
    expect_orthonormal(u);
    expect_orthonormal(v);
    for (Index j = 0; j < s.size(); ++j) {
      EXPECT_NEAR(s[j], values[j], tolerance * values[j] + rounding * unit) << j;
      const double residual = greater(misfit(matrix, v, u, j, s[j], unit),
                                      misfit(matrix.transposed(), u, v, j, s[j], unit));
      EXPECT_NEAR(found.residuals.read()[j] / unit, residual, rounding) << j;
    }
  }

  View<T, 2> cells;
  std::vector<double> values;

 private:
  static std::vector<double> cosine(Index size, Index frequency) {
    const auto length = static_cast<double>(size);
    std::vector<double> vector(size);
    for (Index i = 0; i < size; ++i) {
      const auto phase = static_cast<double>((2 * i + 1) * frequency % (4 * size));
      vector[i] = std::sqrt(2 / length) * std::cos(std::numbers::pi * phase / (2 * length));
    }
    return vector;
  }

  static double misfit(View<const double, 2> matrix, View<const T, 2> x, View<const T, 2> y,
                       Index j, double value, double unit) {
    double squares = 0;
    for (Index row = 0; row < matrix.shape[0]; ++row) {
      double sum = -value * y(row, j);
      for (Index column = 0; column < matrix.shape[1]; ++column) {
        sum += matrix(row, column) * x(column, j);
      }
      squares += (sum / unit) * (sum / unit);
    }
    return std::sqrt(squares);
  }

  static void expect_orthonormal(View<const T, 2> x) {
    for (Index i = 0; i < x.shape[1]; ++i) {
      for (Index j = 0; j <= i; ++j) {
        double sum = 0;
        for (Index row = 0; row < x.shape[0]; ++row) {
          sum += static_cast<double>(x(row, i)) * x(row, j);
        }
        ASSERT_NEAR(sum, i == j, sizeof(T) == 4 ? 1e-5 : 1e-11) << i << ", " << j;
      }
    }
  }

  std::vector<double> exact_;
  std::vector<T> stored_;
};

double harmonic(double j) {
  return 1 / j;
}

SparseMatrix as_sparse(View<const double, 2> cells) {
  std::vector<Index> offsets{0};
  std::vector<Index> columns;
  std::vector<double> values;
  for (Index row = 0; row < cells.shape[0]; ++row) {
    for (Index column = 0; column < cells.shape[1]; ++column) {
      columns.push_back(column);
      values.push_back(cells(row, column));
    }
    offsets.push_back(std::ssize(values));
  }
  return {SparseMatrix::Order::rows, cells.shape[0],     cells.shape[1],
          std::move(offsets),        std::move(columns), std::move(values)};
}

using RandomizedSvd = testing::OnVariant;
CUPOLA_TEST_ON(RandomizedSvd, testing::all_variants());

TEST_P(RandomizedSvd, TakesEveryShapeOrderAndType) {
  for (const Extent<2> shape : {Extent<2>{131, 53}, Extent<2>{45, 149}, Extent<2>{9, 8}}) {
    for (const bool by_rows : {true, false}) {
      const Index rank = lesser(shape[0], shape[1]) - 1;
      const Known<float> single(shape[0], shape[1], rank, harmonic, 0, by_rows);
      single.expect(randomized_svd(context(), single.cells, 7));
      const Known<double> twice(shape[0], shape[1], rank, harmonic, 0, by_rows);
      twice.expect(randomized_svd(context(), twice.cells, 7, {.tolerance = 1e-11}), 1e-11);
      twice.expect(randomized_svd(context(), as_sparse(twice.cells), 7));
    }
  }
}

TEST_P(RandomizedSvd, TakesWideBlocksAndLongSums) {
  for (const bool by_rows : {true, false}) {
    const Known<float> matrix(1100, 83, 82, harmonic, 0, by_rows);
    matrix.expect(randomized_svd(context(), matrix.cells, 3, {.oversampling = 66}));
  }
}

TEST_P(RandomizedSvd, TakesOneRowOrColumn) {
  const std::vector<double> cells{3, -4};
  const View<const double, 2> row(cells.data(), {1, 2});
  for (const auto& matrix : {row, row.transposed()}) {
    EXPECT_NEAR(randomized_svd(context(), matrix, 1).s.read().view<double>()[0], 5, 1e-14);
  }
  const Svd found = randomized_svd(context(), row, 1);
  EXPECT_NEAR((found.vt.read().view<double, 2>()(0, 1)), 0.8, 1e-14);
  EXPECT_NEAR((found.u.read().view<double, 2>()(0, 0)), -1, 1e-14);
}

TEST_P(RandomizedSvd, TakesHardSpectra) {
  const std::vector<std::pair<Index, std::function<double(double)>>> spectra{
      {0, harmonic},
      {3, harmonic},
      {12, harmonic},
      {69, [](double) { return 1; }},
      {40, [](double) { return 1; }},
      {69, [](double j) { return 1 - j / 200; }},
      {69, [](double j) { return j == 1 ? 1e3 : 1 - j / 100; }},
      {69, [](double j) { return std::pow(0.05, j); }}};
  for (const auto& [rank, value_of] : spectra) {
    SCOPED_TRACE(::testing::Message() << "rank " << rank << ", second value " << value_of(2));
    const Known<float> single(90, 70, rank, value_of);
    single.expect(randomized_svd(context(), single.cells, 10));
    const Known<double> twice(90, 70, rank, value_of);
    twice.expect(randomized_svd(context(), twice.cells, 10));
  }
}

TEST_P(RandomizedSvd, TakesAnyScale) {
  for (const double scale : {1e-30, 1e30}) {
    const Known<float> single(80, 50, 49, [&](double j) { return scale / j; });
    single.expect(randomized_svd(context(), single.cells, 5));
    const Known<double> twice(50, 80, 49, [&](double j) { return std::pow(scale, 9) / j; });
    twice.expect(randomized_svd(context(), twice.cells, 5));
    twice.expect(randomized_svd(context(), as_sparse(twice.cells), 5));
  }
}

TEST_P(RandomizedSvd, FindsALargeCellFarDown) {
  const Known<float> matrix(200, 40, 39, harmonic);
  matrix.cells(190, 3) = 1e6;
  EXPECT_NEAR(randomized_svd(context(), matrix.cells, 2).s.read().view<float>()[0], 1e6, 1);
}

TEST_P(RandomizedSvd, SaysWhenItHasNotConverged) {
  const Known<double> flat(90, 70, 69, [](double j) { return 1 - j / 200; });
  for (const SvdOptions options : {SvdOptions{.iterations = 2}, SvdOptions{.max_iterations = 2}}) {
    const Svd found = randomized_svd(context(), flat.cells, 5, options);
    EXPECT_FALSE(found.converged);
    EXPECT_EQ(found.iterations, 2);
    EXPECT_GT(found.error, 1e-3);
  }
}

TEST_P(RandomizedSvd, CentresDataFarFromTheOrigin) {
  for (const Extent<2> shape : {Extent<2>{301, 43}, Extent<2>{43, 301}}) {
    for (const bool by_rows : {true, false}) {
      const Known<double> matrix(shape[0], shape[1], 42, harmonic, 1e4, by_rows);
      double total = 0;
      for (const double value : matrix.values) {
        total += value * value;
      }
      for (const io::Table& table : {io::Table(matrix.cells), io::Table(as_sparse(matrix.cells))}) {
        const Pca found = pca(context(), table, 4);
        matrix.expect(found, 1e-4, 1e-7);
        EXPECT_NEAR(found.mean.read()[shape[1] - 1], 1e4, 1e-8);
        EXPECT_NEAR(found.explained_variance.read()[0] * static_cast<double>(shape[0] - 1), 1,
                    1e-6);
        EXPECT_NEAR(found.explained_variance_ratio.read()[1], 0.25 / total, 1e-6);
      }
    }
  }
}

TEST_P(RandomizedSvd, StreamsWhatExceedsItsMemory) {
  Context small({.device = GetParam().device, .memory_limit = 600'000});
  Context roomier({.device = GetParam().device, .memory_limit = 950'000});
  for (const bool by_rows : {true, false}) {
    const Known<double> matrix(403, 301, 8, harmonic, 3, by_rows);
    matrix.expect(pca(small, matrix.cells, 2, {.oversampling = 4}), 1e-4, 1e-12);
    matrix.expect(pca(small, as_sparse(matrix.cells), 2, {.oversampling = 4}), 1e-4, 1e-10);
    const Known<float> single(403, 603, 8, harmonic, 0, by_rows);
    single.expect(randomized_svd(roomier, single.cells, 2, {.oversampling = 4}));
  }
}

TEST_P(RandomizedSvd, RepeatsItsBitsWithAnyThreads) {
  const Known<float> matrix(800, 40, 20, harmonic);
  Context serial({.device = GetParam().device, .threads = 1});
  EXPECT_EQ(randomized_svd(context(), matrix.cells, 3).residuals.to_vector(),
            randomized_svd(serial, matrix.cells, 3).residuals.to_vector());
}

TEST_P(RandomizedSvd, NamesWhatIsWrong) {
  const Known<double> matrix(100, 30, 2, harmonic);
  for (const Index k : {0, 31}) {
    EXPECT_THAT([&] { pca(context(), matrix.cells, k); }, throws<InvalidInput>("k", "1 to 30"));
  }
  EXPECT_THAT([&] { pca(context(), matrix.cells.slice(0, 1), 1); },
              throws<InvalidInput>("1 sample"));
  EXPECT_THAT([&] { pca(context(), matrix.cells, 1, {.tolerance = NAN}); },
              throws<InvalidInput>("tolerance"));
  for (const double bad : {double{NAN}, -HUGE_VAL}) {
    matrix.cells(97, 2) = bad;
    const auto names_the_cell = throws<InvalidInput>("A has NaN", "row 97, column 2");
    EXPECT_THAT([&] { randomized_svd(context(), matrix.cells, 1); }, names_the_cell);
    EXPECT_THAT([&] { pca(context(), matrix.cells, 1); }, names_the_cell);
    EXPECT_THAT([&] { pca(context(), as_sparse(matrix.cells), 1); }, names_the_cell);
  }
}

}  // namespace
}  // namespace cupola::linalg
