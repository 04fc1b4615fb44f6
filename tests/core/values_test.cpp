// Random numbers, element types, records and sparse matrices.

#include "cupola/core/random.hpp"
#include "cupola/core/record.hpp"
#include "cupola/core/sparse_matrix.hpp"
#include "support/support.hpp"

namespace cupola {
namespace {

using ::testing::ElementsAre;
using testing::throws;

TEST(Random, GivesPhiloxsKnownAnswers) {
  EXPECT_THAT(Random(0).bits(0).word, ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
  EXPECT_THAT(Random(UINT64_MAX, UINT64_MAX).bits(UINT64_MAX).word,
              ElementsAre(0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd));
}

TEST(Random, DrawsHaveTheRightMoments) {
  constexpr int count = 200'000;
  double uniform = 0;
  double normal = 0;
  double squares = 0;
  for (int i = 0; i < count; ++i) {
    uniform += Random(1).uniform(i);
    normal += Random(2).normal(i);
    squares += std::pow(Random(2).normal(i), 2);
  }
  EXPECT_NEAR(uniform / count, 0.5, 0.003);
  EXPECT_NEAR(normal / count, 0, 0.01);
  EXPECT_NEAR(squares / count, 1, 0.015);
}

TEST(DType, HalvesConvertExactly) {
  EXPECT_EQ(static_cast<float>(Float16{0xc500}), -5.0F);
  EXPECT_EQ(static_cast<float>(Float16{0x0001}), 0x1p-24F);
  EXPECT_EQ(static_cast<float>(Float16{0x7c00}), HUGE_VALF);
  EXPECT_TRUE(std::isnan(static_cast<float>(Float16{0x7e00})));
  EXPECT_EQ(static_cast<float>(BFloat16{0x3fc0}), 1.5F);
}

TEST(DType, AnUnusableTypeIsNamed) {
  EXPECT_THAT([] { visit_real(dtype_of<std::complex<float>>, [](auto) {}); },
              throws<InvalidInput>("complex64", "float32"));
}

enum class Shade { light, dark };

constexpr std::array<const char*, 2> choices(Shade /*unused*/) {
  return {"light", "dark"};
}

struct Options {
  Shade shade = Shade::light;
  int count = 3;

  static constexpr auto fields() {
    return std::tuple{Field{"shade", &Options::shade, "Which."},
                      Field{"count", &Options::count, "How many."}};
  }
};

TEST(Record, CarriesOptionsThereAndBack) {
  Record record = to_record(Options{});
  EXPECT_EQ(std::get<std::string>(record[0].value), "light");
  EXPECT_THAT(record[0].choices, ElementsAre("light", "dark"));
  record[0].value = std::string("DARK");
  record[1].value = Index{9};
  EXPECT_EQ(from_record<Options>(record).shade, Shade::dark);
  EXPECT_EQ(from_record<Options>(record).count, 9);

  record[1].value = Index{1} << 40;
  EXPECT_THAT([&] { from_record<Options>(record); }, throws<InvalidInput>("count", "int32"));
  record[0].value = std::string("dim");
  EXPECT_THAT([&] { from_record<Options>(record); },
              throws<InvalidInput>("shade must be one of light, dark, not 'dim'"));
}

SparseMatrix two_rows(std::vector<int> offsets, std::vector<int> indices) {
  return {SparseMatrix::Order::rows,     2, 3, std::move(offsets), std::move(indices),
          std::vector<float>{1, 2, 4, 8}};
}

TEST(SparseMatrix, ByColumnsSortsAndAddsUpDuplicates) {
  const SparseMatrix matrix = by_columns(two_rows({0, 3, 4}, {2, 0, 2, 0}));
  const auto offsets = matrix.offsets.view<Index>();
  const auto rows = matrix.indices.view<std::int32_t>();
  const auto values = matrix.values.view<double>();
  EXPECT_EQ(std::vector(offsets.data, offsets.data + 4), (std::vector<Index>{0, 2, 2, 3}));
  EXPECT_EQ(std::vector(rows.data, rows.data + 3), (std::vector{0, 1, 0}));
  EXPECT_EQ(std::vector(values.data, values.data + 3), (std::vector<double>{2, 8, 5}));
  EXPECT_EQ(by_columns(matrix).values.data, matrix.values.data);
}

TEST(SparseMatrix, CheckingCanBeCancelled) {
  const SparseMatrix matrix = by_columns(two_rows({0, 3, 4}, {0, 1, 2, 0}));
  Context context({.device = "cpu"});
  context.cancel();
  EXPECT_THROW(by_columns(context, matrix), Cancelled);
}

TEST(SparseMatrix, CorruptIndexArraysAreRefused) {
  EXPECT_THAT([] { by_columns(two_rows({0, 3, 4}, {0, 1, 3, 0})); },
              throws<InvalidInput>("corrupt", "index 3"));
  EXPECT_THAT([] { by_columns(two_rows({0, 3, 9}, {0, 1, 2, 0})); },
              throws<InvalidInput>("corrupt", "to 9"));
  EXPECT_THAT([] { by_columns(two_rows({0, 4}, {0, 1, 2, 0})); },
              throws<InvalidInput>("corrupt", "2 offsets"));
}

}  // namespace
}  // namespace cupola
