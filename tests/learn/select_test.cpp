#include <set>

#include "cupola/core/random.hpp"
#include "learn/select_oracle.hpp"
#include "support/support.hpp"

namespace cupola::learn {
namespace {

using oracle::Levels;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;
using testing::throws;

constexpr std::array methods{Criterion::mrmr, Criterion::jmi, Criterion::disr};

struct Case {
  std::vector<Levels> columns;
  Levels target;

  Index rows() const { return std::ssize(target); }
  Index width() const { return std::ssize(columns); }
};

/// Columns that follow the target to varying degrees. `filled` is the share of cells left non-zero.
Case make_case(Index rows, int classes, const std::vector<int>& levels, double filled = 1) {
  Case made;
  for (Index row = 0; row < rows; ++row) {
    made.target.push_back(static_cast<int>(row < 2 ? row : Random(1).below(row, classes)) - 1);
  }
  for (const int count : levels) {
    const Random random(2, made.columns.size());
    const double follows = 0.3 * random.uniform(4 * rows);
    Levels& column = made.columns.emplace_back();
    for (Index row = 0; row < rows; ++row) {
      const int level = random.uniform(3 * row) < follows
                            ? (made.target[row] + 1) % count
                            : static_cast<int>(random.below(3 * row + 1, count));
      column.push_back(random.uniform(3 * row + 2) < filled ? level - count / 3 : 0);
    }
  }
  return made;
}

template <class T>
Array<T, 2> by_rows(const Case& data) {
  Array<T, 2> matrix({data.rows(), data.width()});
  const View<T, 2> cells = matrix.write();
  for (Index column = 0; column < data.width(); ++column) {
    for (Index row = 0; row < data.rows(); ++row) {
      cells(row, column) = static_cast<T>(data.columns[column][row]);
    }
  }
  return matrix;
}

io::Table as_frame(const Case& data) {
  io::Table frame;
  for (const Levels& column : data.columns) {
    frame.append({Tensor(column)});
  }
  return frame;
}

template <class T>
SparseMatrix as_sparse(const std::vector<std::vector<T>>& columns) {
  std::vector<int> offsets{0};
  std::vector<int> indices;
  std::vector<T> values;
  const auto rows = std::ssize(columns[0]);
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < std::ssize(columns); ++column) {
      if (columns[column][row] != 0 || (row + column) % 501 == 0) {  // Some zeros are stored too.
        indices.push_back(column);
        values.push_back(columns[column][row]);
      }
    }
    offsets.push_back(static_cast<int>(indices.size()));
  }
  return {SparseMatrix::Order::rows, rows,
          std::ssize(columns),       std::move(offsets),
          std::move(indices),        std::move(values)};
}

void expect_oracle(Context& context, const io::Table& table, const Case& data, Index k) {
  for (const Criterion method : methods) {
    SCOPED_TRACE(choices(method).at(static_cast<int>(method)));
    const Selection found = select_features(context, table, data.target, k, {.method = method});
    const oracle::Picks expected = oracle::select(data.columns, data.target, k, method);
    EXPECT_EQ(found.indices.to_vector(), expected.indices);
    EXPECT_THAT(found.scores.to_vector(), Pointwise(DoubleNear(1e-11), expected.scores));
    EXPECT_THAT(found.relevance.to_vector(), Pointwise(DoubleNear(1e-11), expected.relevance));
    for (Index f = 0; f < data.width(); ++f) {
      EXPECT_EQ(found.levels.read()[f],
                std::set(data.columns[f].begin(), data.columns[f].end()).size());
    }
  }
}

using Select = testing::OnVariant;
CUPOLA_TEST_ON(Select, testing::all_variants());

TEST_P(Select, EqualsTheDefinitionAtAwkwardSizes) {
  for (const Index rows : {2, 33, 513, 2049, 7200}) {
    for (const int classes : {2, 7}) {
      SCOPED_TRACE(::testing::Message() << rows << " rows, " << classes << " classes");
      const Case data = make_case(rows, classes, {1, 2, 3, 4, 5, 8, 9, 16, 17, 32, 40, 2});
      expect_oracle(context(), by_rows<std::int16_t>(data), data, data.width());
    }
  }
}

TEST_P(Select, EqualsTheDefinitionOverManySpansAndColumns) {
  const Case tall = make_case(70'001, 2, {16, 13, 2, 100});
  expect_oracle(context(), as_frame(tall), tall, 3);
  const Case wide = make_case(3100, 3, std::vector(75, 11));
  expect_oracle(context(), by_rows<float>(wide), wide, 3);
}

TEST_P(Select, HandlesThousandsOfLevelsAndClasses) {
  for (const int classes : {2, 15, 900, 4000}) {
    const Case data = make_case(5003, classes, {3, 16, 200, 256, 257, 3000, 500'000, 2});
    expect_oracle(context(), by_rows<std::int64_t>(data), data, data.width());
  }
}

TEST_P(Select, SparseInputEqualsTheDefinition) {
  for (const double filled : {0.0005, 0.01, 0.6}) {
    for (const int classes : {2, 3000}) {
      SCOPED_TRACE(::testing::Message() << filled << " filled, " << classes << " classes");
      const Case data = make_case(4001, classes, {1, 2, 3, 5, 16, 40, 300, 100'000}, filled);
      expect_oracle(context(), as_sparse(data.columns), data, data.width());
    }
  }
}

TEST_P(Select, TakesEveryTypeAndStrideOnTheDevice) {
  Case data = make_case(700, 3, {2, 3, 16, 17, 100, 5, 5, 9, 2});
  for (Levels& column : data.columns) {
    std::ranges::transform(column, column.begin(), [](int level) { return std::abs(level); });
  }
  for (int& level : data.columns[0]) {
    level *= 127;  // Two levels in a long span.
  }
  const auto expected = oracle::select(data.columns, data.target, 5, Criterion::mrmr).indices;
  Queue& queue = context().queue(device());
  const auto check = [&]<class T>(T) {
    const Array<T, 2> matrix = by_rows<T>(data);
    View<const T, 2> upside_down = matrix.read(queue);
    upside_down.data += (data.rows() - 1) * data.width();
    upside_down.strides.along[0] *= -1;
    const Array<int> target(Levels(data.target.rbegin(), data.target.rend()));
    const Selection found = select_features(context(), upside_down, target.read(queue), 5);
    EXPECT_EQ(found.indices.to_vector(), expected) << to_string(dtype_of<T>);
    EXPECT_EQ(found.device, device());
  };
  std::apply([&](auto... zero) { (check(zero), ...); },
             std::tuple<std::uint8_t, std::int8_t, std::uint16_t, std::uint32_t, std::int32_t,
                        std::uint64_t, double>{});
}

TEST_P(Select, TiesGoToTheLowestIndex) {
  Case data = make_case(600, 2, {4});
  Levels relabelled = data.columns[0];
  std::ranges::transform(relabelled, relabelled.begin(), [](int level) { return -7 * level; });
  data.columns = {Levels(600, 3), relabelled, data.columns[0], relabelled};
  const Selection found =
      select_features(context(), as_frame(data), data.target, 2, {.method = Criterion::jmi});
  EXPECT_THAT(found.indices.to_vector(), ElementsAre(1, 0));
  EXPECT_EQ(found.relevance.read()[0], 0);
}

TEST_P(Select, ATableLargerThanTheMemoryLimitStreamsThrough) {
  constexpr Index limit = 1 << 20;
  std::vector<int> levels(800, 16);
  std::fill_n(levels.begin(), 400, 40);
  levels.back() = 5000;
  const Case data = make_case(3000, 3, levels);
  const auto matrix = by_rows<std::int16_t>(data);
  const SelectOptions options{.method = Criterion::jmi};
  Context small({.device = GetParam().device, .memory_limit = limit});
  const Selection found = select_features(small, matrix, data.target, 3, options);
  const Selection expected = select_features(context(), matrix, data.target, 3, options);
  EXPECT_EQ(found.indices.to_vector(), expected.indices.to_vector());
  EXPECT_EQ(found.scores.to_vector(), expected.scores.to_vector());
  // On the CPU the packed table, at most a byte a cell, is held besides.
  EXPECT_LE(small.queue(device()).peak_bytes(), limit + (device().is_gpu() ? 0 : matrix.size()));
}

TEST_P(Select, FixedPrecisionKeepsItsBound) {
  const Case data = make_case(30'001, 2, {2, 3, 16, 200, 1});
  const Selection found =
      select_features(context(), as_frame(data), data.target, 2,
                      {.method = Criterion::jmi, .precision = Precision::fixed});
  const oracle::Picks exact = oracle::select(data.columns, data.target, 2, Criterion::jmi);
  EXPECT_THAT(found.relevance.to_vector(),
              Pointwise(DoubleNear(fixed_precision_error), exact.relevance));
  EXPECT_THAT(found.scores.to_vector(), Pointwise(DoubleNear(fixed_precision_error), exact.scores));
  EXPECT_GT(std::abs(found.scores.read()[0] - exact.scores[0]), 1e-9);
}

std::vector<double> edges_of(Context& context, const std::vector<double>& column,
                             const SelectOptions& options) {
  Levels target(column.size());
  target[0] = 1;
  const Selection dense = select_features(context, column, target, 1, options);
  const Selection sparse =
      select_features(context, as_sparse<double>({column}), target, 1, options);
  EXPECT_EQ(sparse.edges.to_vector(), dense.edges.to_vector());
  EXPECT_EQ(sparse.levels.to_vector(), dense.levels.to_vector());
  return dense.edges.to_vector();
}

TEST_P(Select, BinsByFrequencyOrWidth) {
  const std::vector<double> column{9.5, 0.5, 100.5, NAN, 2.5, 3.5, -HUGE_VAL, 60.5, 1.5};
  EXPECT_THAT(edges_of(context(), column, {.bins = 4}), ElementsAre(1.5, 3.5, 60.5));
  EXPECT_THAT(edges_of(context(), column, {.binning = Binning::width, .bins = 4}),
              ElementsAre(60.5, 100.5, HUGE_VAL));
  EXPECT_THAT(edges_of(context(), column, {.binning = Binning::none, .bins = 4}), ElementsAre());
  EXPECT_THAT(edges_of(context(), column, {.bins = 8}), ElementsAre());

  const std::vector<double> whole{1, 2, 3, 4, 5, 6};
  EXPECT_THAT(edges_of(context(), whole, {.bins = 2}), ElementsAre());
  EXPECT_THAT(edges_of(context(), whole, {.bins = 2, .max_levels = 5}), ElementsAre(4));
}

TEST_P(Select, ALongSparseColumnIsBinnedInOrder) {
  std::vector<double> column(140'000);
  for (Index row = 0; row < std::ssize(column); ++row) {
    column[row] = static_cast<double>(row * 7919 % 140'000) + 0.5;
  }
  EXPECT_THAT(edges_of(context(), column, {.bins = 4}), ElementsAre(35'000.5, 70'000.5, 105'000.5));
}

TEST_P(Select, SparseValuesPastInt64KeepTheirOrder) {
  constexpr std::uint64_t large = std::uint64_t{1} << 63;
  const SparseMatrix matrix = as_sparse<std::uint64_t>({{0, 1, 2, large, large + 1, large + 2}});
  const Selection found =
      select_features(context(), matrix, Levels{0, 0, 0, 1, 1, 1}, 1, {.bins = 2, .max_levels = 2});
  EXPECT_THAT(found.edges.to_vector(), ElementsAre(0x1p63));
}

TEST_P(Select, LargeIntegersAreBinnedByWidthExactly) {
  constexpr Index large = Index{1} << 62;
  const Selection found = select_features(
      context(), std::vector{large, large + 1, large + 2, large + 3}, Levels{0, 0, 1, 1}, 1,
      {.binning = Binning::width, .bins = 2, .max_levels = 2});
  EXPECT_NEAR(found.scores.read()[0], 1, 1e-14);
}

TEST_P(Select, ACommonValueDoesNotSwallowTheRest) {
  std::vector<double> column(1000);
  for (int row = 0; row < 40; ++row) {
    column[row] = row - 19.5;
  }
  EXPECT_THAT(edges_of(context(), column, {.bins = 4}), ElementsAre(0, 0.5, HUGE_VAL));
}

TEST_P(Select, RealAndMissingValuesEqualTheLevelsThatTheEdgesGive) {
  constexpr Index rows = 3001;
  Case data = make_case(rows, 2, std::vector(6, 2));
  std::vector<std::vector<float>> real(6, std::vector<float>(rows));
  io::Table frame;
  for (int f = 0; f < 6; ++f) {
    for (Index row = 0; row < rows; ++row) {
      const Random random(7, f);
      const auto value = static_cast<float>(random.normal(row) + 0.3 * f * data.target[row]);
      const double chance = random.uniform(rows + row);
      real[f][row] = chance < 0.01 || f == 5 ? NAN : f == 4 && chance > 0.04 ? 0 : value;
    }
    frame.append({Tensor(real[f])});
  }
  for (const int bins : {10, 50}) {
    const SelectOptions options{.method = Criterion::disr, .bins = bins};
    const Selection found = select_features(context(), frame, data.target, 6, options);
    ASSERT_THAT(found.binned.to_vector(), ElementsAre(0, 1, 2, 3, 4));
    EXPECT_THAT(found.binning, ::testing::HasSubstr("5 of 6 features cut into at most"));
    EXPECT_EQ(found.levels.read()[0], bins + 1);
    for (Index f = 0; f < 6; ++f) {
      const std::vector<double> edges = found.edges.slice(f % 5, 1).to_vector();
      for (Index row = 0; row < rows; ++row) {
        const auto bin = std::ranges::upper_bound(edges, real[f][row]) - edges.begin();
        data.columns[f][row] = std::isnan(real[f][row]) ? -1 : static_cast<int>(bin);
      }
    }
    const oracle::Picks expected = oracle::select(data.columns, data.target, 6, Criterion::disr);
    EXPECT_THAT(found.scores.to_vector(), Pointwise(DoubleNear(1e-11), expected.scores));
    const Selection sparse = select_features(context(), as_sparse(real), data.target, 6, options);
    EXPECT_EQ(sparse.scores.to_vector(), found.scores.to_vector());
  }
}

TEST_P(Select, ARealTargetIsBinnedAndCategoriesNever) {
  const std::vector<double> target{0.1, 0.2, 0.3, 0.4, 0.5, 0.6};
  io::Table frame;
  frame.append(
      {.cells = Tensor(Levels{0, 1, 2, 3, 4, -1}), .names = {"town"}, .categorical = true});
  const Selection found =
      select_features(context(), frame, target, 1, {.bins = 2, .max_levels = 2});
  EXPECT_THAT(found.target_edges.to_vector(), ElementsAre(0.4));
  EXPECT_EQ(found.binning, "the target cut into at most 2 bins of equal frequency");
  EXPECT_THAT(found.names, ElementsAre("town"));
  EXPECT_THAT(found.levels.to_vector(), ElementsAre(6));
  EXPECT_NEAR(found.scores.read()[0], 1, 1e-14);
}

TEST_P(Select, APickWithFewSamplesALevelIsPointedOut) {
  const Case data = make_case(200, 2, {2, 1000});
  const auto words = [&](const SelectOptions& options) {
    const Selection found = select_features(context(), by_rows<int>(data), data.target, 2, options);
    return found.warning + found.binning;
  };
  EXPECT_THAT(words({}), ::testing::StartsWith("column 1 was taken as"));
  EXPECT_EQ(words({.max_levels = 20}),
            "1 of 2 features cut into at most 10 bins of equal frequency");
}

TEST_P(Select, ATargetWithFewSamplesAClassIsPointedOut) {
  const Case data = make_case(200, 1000, {2, 3});
  const auto words = [&](const SelectOptions& options) {
    const Selection found = select_features(context(), by_rows<int>(data), data.target, 2, options);
    return found.warning + found.binning;
  };
  EXPECT_THAT(words({}), ::testing::StartsWith("the target was taken as"));
  EXPECT_EQ(words({.max_levels = 20}), "the target cut into at most 10 bins of equal frequency");
}

TEST_P(Select, BadInputIsNamed) {
  const Case data = make_case(10, 2, {2, 3});
  const auto run = [&](const io::Table& target, Index k, SelectOptions options = {}) {
    return [=, this] { select_features(context(), as_frame(data), target, k, options); };
  };
  EXPECT_THAT(run(data.target, 0), throws<InvalidInput>("k must be from 1 to 2", "not 0"));
  EXPECT_THAT(run(data.target, 3), throws<InvalidInput>("k must be from 1 to 2", "not 3"));
  EXPECT_THAT(run(Tensor(Levels(9)), 1), throws<InvalidInput>("9 values", "10 samples"));
  EXPECT_THAT(run(Tensor(Levels(10, 4)), 1), throws<InvalidInput>("target is constant"));
  EXPECT_THAT(run({}, 1), throws<InvalidInput>("target must be one column"));
  EXPECT_THAT(run(data.target, 1, {.bins = 1}), throws<InvalidInput>("bins", "not 1"));
}

TEST_P(Select, StopsWhenCancelledAndWorksAfterwards) {
  const Case data = make_case(100, 2, {2, 3});
  context().set_monitor([&](const Progress&) { context().cancel(); });
  EXPECT_THROW(select_features(context(), as_frame(data), data.target, 2), Cancelled);
  context().set_monitor({});
  context().resume();
  expect_oracle(context(), as_frame(data), data, 2);
}

}  // namespace
}  // namespace cupola::learn
