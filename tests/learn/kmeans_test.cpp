#include "cupola/learn/kmeans.hpp"

#include <cmath>

#include "cupola/core/random.hpp"
#include "learn/kmeans_oracle.hpp"
#include "support/support.hpp"

namespace cupola::learn {
namespace {

using testing::throws;

struct Blobs {
  Index rows;
  Index columns;
  Index count;
  double noise = 1;
  double scale = 1;
  double offset = 0;
};

template <class T = float>
Array<T, 2> make(const Blobs& blobs) {
  Array<T, 2> points({blobs.rows, blobs.columns});
  const View<T, 2> cells = points.write();
  for (Index row = 0; row < blobs.rows; ++row) {
    const Random center(1, Random(2).below(row, blobs.count));
    for (Index column = 0; column < blobs.columns; ++column) {
      const double value = center.normal(column) + blobs.noise * Random(3, row).normal(column);
      cells(row, column) = static_cast<T>(blobs.offset + blobs.scale * value);
    }
  }
  return points;
}

template <class T>
Array<double, 2> first_rows(const Array<T, 2>& points, Index k) {
  Array<double, 2> start({k, points.shape()[1]});
  std::copy_n(points.read().data, start.size(), start.write().data);
  return start;
}

class Kmeans : public testing::OnVariant {
 protected:
  template <class T>
  void expect_lloyd(const Array<T, 2>& points, const Array<double, 2>& start, int iterations = 6,
                    const std::vector<double>& weights = {}) {
    KmeansOptions options{.init = start, .max_iter = iterations, .tol = 0};
    if (!weights.empty()) {
      options.sample_weight = Array<double>(weights);
    }
    const Clustering found = kmeans(context(), points, start.shape()[0], options);
    const auto expected = oracle::lloyd(points.read(), start.to_vector(), iterations, weights);
    ASSERT_EQ(found.labels.to_vector(), expected.labels);
    EXPECT_EQ(found.iterations, expected.iterations);
    EXPECT_NEAR(found.inertia, expected.inertia, 1e-9 * expected.inertia);
    EXPECT_EQ(found.device, device());
    const std::vector<double> centers = found.centers.to_vector();
    const double spread = std::sqrt(expected.inertia / static_cast<double>(points.size()));
    for (std::size_t cell = 0; cell < centers.size(); ++cell) {
      ASSERT_NEAR(centers[cell], expected.centers[cell],
                  1e-13 * (spread + std::abs(centers[cell])));
    }
  }
};

TEST_P(Kmeans, MatchesLloydAtAwkwardSizes) {
  for (const Blobs& blobs : std::vector<Blobs>{{1, 1, 1},
                                               {9, 3, 7},
                                               {1001, 1, 5},
                                               {777, 2, 67},
                                               {900, 16, 64},
                                               {515, 17, 9},
                                               {600, 33, 65},
                                               {385, 100, 20},
                                               {200, 129, 66},
                                               {97, 300, 3}}) {
    SCOPED_TRACE(::testing::Message() << blobs.rows << " x " << blobs.columns);
    const auto singles = make<float>(blobs);
    expect_lloyd(singles, first_rows(singles, blobs.count), 4);
    const auto doubles = make<double>(blobs);
    expect_lloyd(doubles, first_rows(doubles, blobs.count), 2);
  }
}

TEST_P(Kmeans, MatchesLloydWhenEveryLoopRepeats) {
  if (!device().is_gpu() || GetParam().portable) {
    GTEST_SKIP() << "only the tensor cores' kernels loop over rows and stages";
  }
  for (const Blobs& blobs : std::vector<Blobs>{{300'001, 5, 70},
                                               {120'001, 40, 10},
                                               {9000, 8, 4100},
                                               {52'000, 65, 20},
                                               {4000, 128, 900},
                                               {3000, 260, 500},
                                               {16'400, 1, 16'385}}) {
    SCOPED_TRACE(::testing::Message() << blobs.rows << " x " << blobs.columns);
    const auto points = make(blobs);
    expect_lloyd(points, first_rows(points, blobs.count), 1);
  }
}

TEST_P(Kmeans, RunsToConvergence) {
  const auto points = make({3000, 4, 12});
  expect_lloyd(points, first_rows(points, 12), 300);
  EXPECT_EQ(kmeans(context(), points, 12, {.tol = 0}).stop, KmeansStop::converged);
  EXPECT_EQ(kmeans(context(), points, 12, {.tol = 0.01}).stop, KmeansStop::tol);
  const Clustering cut = kmeans(context(), points, 12, {.max_iter = 2});
  EXPECT_EQ(cut.stop, KmeansStop::max_iter);
  EXPECT_EQ(cut.iterations, 2);
}

TEST_P(Kmeans, IsExactAtAnyScaleAndOffset) {
  for (const Blobs& blobs : std::vector<Blobs>{{800, 9, 11, 1, 1e30},
                                               {800, 9, 11, 1, 1e-30},
                                               {800, 9, 11, 1, 1, 1e4},
                                               {800, 9, 5, 1e-4}}) {
    const auto points = make(blobs);
    expect_lloyd(points, first_rows(points, 11));
  }
  const auto remote = make<double>({800, 9, 11, 1, 1, 1e8});
  expect_lloyd(remote, first_rows(remote, 11));
}

TEST_P(Kmeans, IsExactBesideAnOutlier) {
  for (const float outlier : {1e3F, 1e12F}) {
    auto points = make({1500, 6, 10});
    points.modify()(700, 2) = outlier;
    points.modify()(0, 3) = -outlier;
    expect_lloyd(points, first_rows(points, 10));
  }
}

TEST_P(Kmeans, GivesTiesToTheLowestCentre) {
  Array<float, 2> points({1200, 3});
  for (Index cell = 0; cell < points.size(); ++cell) {
    points.modify().data[cell] = static_cast<float>(Random(4).below(cell, 6));
  }
  oracle::Clusters expected{{}, first_rows(points, 300).to_vector(), {}};
  oracle::assign(points.read(), {}, expected);
  const Clustering found = kmeans_predict(context(), points, first_rows(points, 300));
  EXPECT_EQ(found.labels.to_vector(), expected.labels);
  EXPECT_EQ(found.centers.to_vector(), expected.centers);
  EXPECT_EQ(found.inertia, expected.inertia);
}

TEST_P(Kmeans, FillsEmptyClustersWithTheFarthestSamples) {
  const auto points = make({700, 5, 6});
  for (const double remote : {30.0, 1e6, 1e40}) {
    auto start = first_rows(points, 8);
    start.modify()(1, 0) = start.modify()(6, 4) = remote;
    expect_lloyd(points, start, 12);
  }
}

TEST_P(Kmeans, StopsWithFewerDistinctSamplesThanClusters) {
  for (const Index distinct : {1, 3}) {
    const Clustering found = kmeans(context(), make({200, 2, distinct, 0}), 5, {.tol = 0});
    EXPECT_EQ(found.stop, KmeansStop::converged);
    EXPECT_LT(found.inertia, 1e-25);
    EXPECT_EQ(std::ranges::count(found.sizes.to_vector(), 0), 5 - distinct);
  }
}

TEST_P(Kmeans, WeighsSamples) {
  const auto points = make({900, 7, 8});
  std::vector<double> weights(900);
  for (Index row = 0; row < 900; ++row) {
    weights[row] = row % 10 == 9 ? 0 : std::exp(3 * Random(5).normal(row));
  }
  expect_lloyd(points, first_rows(points, 8), 5, weights);
}

TEST_P(Kmeans, NeverSeedsFromASampleWithoutWeight) {
  const Array<float> points(std::vector<float>{0, 1000, 1, -1000, 2, 500});
  const Array<double> weights(std::vector<double>{1, 0, 2, 0, 3, 0});
  for (const Seeding seeding : {Seeding::plus_plus, Seeding::random}) {
    const Clustering found =
        kmeans(context(), points, 3, {.init = seeding, .sample_weight = weights});
    EXPECT_THAT(found.centers.to_vector(), ::testing::UnorderedElementsAre(0, 1, 2));
    EXPECT_THAT(found.sizes.to_vector(), ::testing::UnorderedElementsAre(1, 2, 3));
    EXPECT_EQ(found.iterations, 1);
  }
}

TEST_P(Kmeans, PlusPlusFindsEverySeparateBlob) {
  const auto points = make({2100, 10, 30, 1e-3, 1, 100});
  for (const Index seed : {0, 1}) {
    EXPECT_LT(kmeans(context(), points, 30, {.seed = seed}).inertia, 2100 * 10 * 1.1e-6);
  }
  // So many centres take more than one group of trials.
  EXPECT_EQ(kmeans(context(), make({1100, 2, 1}), 1100, {.max_iter = 1}).inertia, 0);
}

TEST_P(Kmeans, KeepsTheBestOfSeveralStarts) {
  const auto points = make({600, 3, 15, 0.1});
  int improved = 0;
  for (Index seed = 0; seed < 4; ++seed) {
    const auto inertia = [&](int starts) {
      return kmeans(context(), points, 15,
                    {.init = Seeding::random, .n_init = starts, .seed = seed})
          .inertia;
    };
    const double gain = inertia(1) - inertia(5);
    EXPECT_GE(gain, 0);
    improved += gain > 0 ? 1 : 0;
  }
  EXPECT_GT(improved, 0);
}

TEST_P(Kmeans, RepeatsWhateverTheThreadsAndTheLayout) {
  const auto points = make({20'000, 3, 5});
  const Clustering first = kmeans(context(), points, 5, {.max_iter = 4});
  Array<float, 2> by_columns({3, 20'000});
  const View<float, 2> turned = by_columns.write().transposed();
  for (Index cell = 0; cell < points.size(); ++cell) {
    turned(cell / 3, cell % 3) = points.read().data[cell];
  }
  Context other({.device = GetParam().device, .threads = 1});
  const Clustering second =
      kmeans(other, by_columns.read(other.queue(device())).transposed(), 5, {.max_iter = 4});
  EXPECT_EQ(first.centers.to_vector(), second.centers.to_vector());
  EXPECT_EQ(first.inertia, second.inertia);
}

TEST_P(Kmeans, StreamsSamplesLargerThanTheGpu) {
  if (!device().is_gpu()) {
    GTEST_SKIP() << "the CPU works in place";
  }
  const auto points = make({50'001, 70, 9});
  auto start = first_rows(points, 9);
  start.modify()(4, 0) = 1000;
  Context small({.device = GetParam().device, .memory_limit = 10 << 20});
  const KmeansOptions options{.init = start, .max_iter = 5};
  const Clustering streamed = kmeans(small, points, 9, options);
  const Clustering whole = kmeans(context(), points, 9, options);
  EXPECT_EQ(streamed.labels.to_vector(), whole.labels.to_vector());
  EXPECT_EQ(streamed.centers.to_vector(), whole.centers.to_vector());
  EXPECT_NEAR(kmeans(small, points, 9).inertia, kmeans(context(), points, 9).inertia,
              1e-9 * whole.inertia);
}

TEST_P(Kmeans, NamesWhatIsWrong) {
  auto points = make({50, 3, 2});
  const auto with = [&](Index k, const KmeansOptions& options = {}) {
    return [=, this] { kmeans(context(), points, k, options); };
  };
  const auto weights = [](std::size_t count, double value) {
    return KmeansOptions{.sample_weight = Array<double>(std::vector(count, value))};
  };
  EXPECT_THAT(with(0), throws<InvalidInput>("k must be from 1 to 50", "not 0"));
  EXPECT_THAT(with(51), throws<InvalidInput>("k must be", "not 51"));
  EXPECT_THAT(with(2, {.n_init = 0}), throws<InvalidInput>("n_init"));
  EXPECT_THAT(with(2, {.max_iter = 0}), throws<InvalidInput>("max_iter"));
  EXPECT_THAT(with(2, {.tol = NAN}), throws<InvalidInput>("tol"));
  EXPECT_THAT(with(2, {.init = first_rows(points, 3)}),
              throws<InvalidInput>("init is 3 x 3", "2 x 3"));
  EXPECT_THAT(with(2, weights(49, 1)), throws<InvalidInput>("sample_weight", "49", "50"));
  EXPECT_THAT(with(2, weights(50, -1)), throws<InvalidInput>("sample_weight", "-1"));
  EXPECT_THAT(with(2, weights(50, 0)), throws<InvalidInput>("sample_weight", "zero"));
  EXPECT_THAT(with(2, weights(50, NAN)), throws<InvalidInput>("sample_weight", "NaN"));
  EXPECT_THAT([&] { kmeans(context(), make<double>({9, 2, 2, 1, 1e200}), 2); },
              throws<InvalidInput>("X spread", "scale"));
  for (const float bad : {NAN, HUGE_VALF}) {
    points.modify()(31, 2) = bad;
    EXPECT_THAT(with(2), throws<InvalidInput>("X has NaN or infinity at row 31, column 2"));
  }
}

CUPOLA_TEST_ON(Kmeans, testing::all_variants());

}  // namespace
}  // namespace cupola::learn
