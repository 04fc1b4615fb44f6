#include "cupola/linalg/real_matrix.hpp"

#include <cmath>

#include "support/support.hpp"

namespace cupola::linalg {
namespace {

using ::testing::ElementsAre;
using testing::throws;

std::vector<double> by_rows(const Tensor& matrix) {
  std::vector<double> cells(matrix.size());
  copy_contiguous(matrix, cells.data());
  return cells;
}

io::Table mixed_table() {
  io::Table table(Tensor(std::vector<std::int8_t>{-1, 0}));
  table.append({SparseMatrix{SparseMatrix::Order::rows, 2, 2, std::vector{0, 0, 1}, std::vector{1},
                             std::vector{2.5F}}});
  return table;
}

TEST(RealMatrix, JoinsColumnsOfAnyKind) {
  Context context({.device = "cpu"});
  EXPECT_THAT(by_rows(real_matrix(context, mixed_table(), "X")), ElementsAre(-1, 0, 0, 0, 0, 2.5));
  const auto sparse = sparse_matrix(context, mixed_table(), "X").value_or(SparseMatrix{});
  EXPECT_EQ(sparse.values.size(), 2);
  EXPECT_THAT(by_rows(real_matrix(context, sparse, "X")), ElementsAre(-1, 0, 0, 0, 0, 2.5));
}

TEST(RealMatrix, TextIsRefusedByName) {
  Context context({.device = "cpu"});
  io::Table table;
  table.append({.cells = Tensor(std::vector{0, 1}), .names = {"town"}, .categorical = true});
  EXPECT_THAT([&] { real_matrix(context, table, "X"); }, throws<InvalidInput>("town of X", "text"));
}

using RealMatrixOn = testing::OnVariant;
CUPOLA_TEST_ON(RealMatrixOn, testing::all_variants());

TEST_P(RealMatrixOn, CopiesOnlyWhatItMustAndFindsNans) {
  const Array<float> cells(std::vector<float>{1, 2, 3, 4, NAN, 6, 7, 8});
  const float* data = cells.read(context().queue(device())).data;
  const View<const float, 2> padded(data, {2, 3}, Extent{4, 1}, device());
  const View<const float, 2> spaced(data, {2, 2}, Extent{2, 4}, device());
  EXPECT_EQ(real_matrix(context(), padded, "X").data, data);
  EXPECT_EQ(real_matrix(context(), padded.transposed(), "X").data, data);
  const Tensor copy = real_matrix(context(), spaced, "X");
  EXPECT_NE(copy.data, data);
  EXPECT_EQ(copy.device, device());
  EXPECT_THAT([&] { require_finite(context(), copy, "X"); },
              throws<InvalidInput>("X has NaN", "row 0, column 1"));
  EXPECT_NO_THROW(require_finite(context(), padded.slice(0, 1), "X"));
}

TEST(SparseTable, ValuesPastInt64StayPositive) {
  Context context({.device = "cpu"});
  const SparseMatrix cell{
      SparseMatrix::Order::rows,          1, 1, std::vector{0, 1}, std::vector{0},
      std::vector{std::uint64_t{1} << 63}};
  EXPECT_EQ(sparse_matrix(context, cell, "X").value_or(cell).values.view<double>()[0], 0x1p63);
  EXPECT_EQ((real_matrix(context, cell, "X").view<double, 2>()(0, 0)), 0x1p63);
}

}  // namespace
}  // namespace cupola::linalg
