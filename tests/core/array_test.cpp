#include "cupola/core/array.hpp"

#include <cstring>
#include <numeric>

#include "cupola/core/random.hpp"
#include "support/support.hpp"

namespace cupola {
namespace {

using testing::throws;

/// Host memory that poses as a GPU's, so that lazy copying is tested where there is none.
class MockGpu final : public Queue {
 public:
  explicit MockGpu(int ordinal, Index limit = 0) : Queue(Device::cuda(ordinal), limit) {}
  void copy(void* to, const void* from, Index bytes) override { std::memcpy(to, from, bytes); }
  void clear(void* to, Index bytes) override { std::memset(to, 0, bytes); }

 private:
  void* reserve(Index bytes) override { return std::malloc(bytes); }
  void release(void* memory, Index /*bytes*/) noexcept override { std::free(memory); }
  Index free_bytes() const override { return 1 << 30; }
  void copy_in(void* to, const void* from, Index bytes) override { copy(to, from, bytes); }
  void copy_out(void* to, const void* from, Index bytes) override { copy(to, from, bytes); }
};

TEST(Array, MovesOnlyTheRangesThatAnotherDeviceReads) {
  const auto gpu = std::make_shared<MockGpu>(0);
  const Array<int> array(std::vector<int>(100, 1));
  array.slice(10, 20).modify(*gpu)[0] = 7;
  EXPECT_EQ(gpu->transfers().uploaded_bytes, 80);
  EXPECT_EQ(array.slice(50, 50).read()[0], 1);
  EXPECT_EQ(gpu->transfers().downloads, 0);
  EXPECT_EQ(array.read()[10], 7);
  EXPECT_EQ(gpu->transfers().downloaded_bytes, 80);
  array.read(*gpu);
  EXPECT_EQ(gpu->transfers().uploaded_bytes, 400);
}

TEST(Array, RandomUseFromThreeDevicesEqualsOneVector) {
  const auto first = std::make_shared<MockGpu>(0);
  const auto second = std::make_shared<MockGpu>(1);
  const std::array<Queue*, 3> queues{&host_queue(), first.get(), second.get()};
  std::vector<int> expected(64);
  const Array<int> array(expected);
  for (int turn = 0; turn < 3000; ++turn) {
    const Random random(5, turn);
    Queue& queue = *queues.at(random.below(0, 3));
    const auto begin = static_cast<Index>(random.below(1, 64));
    Array<int> part = array.slice(begin, static_cast<Index>(random.below(2, 65 - begin)));
    const auto action = random.below(3, 4);
    if (action == 0) {
      std::fill_n(part.write(queue).data, part.size(), turn);
      std::fill_n(expected.begin() + begin, part.size(), turn);
    } else if (action == 1 && part.size() > 0) {
      part.modify(queue)[0] += 1;
      expected[begin] += 1;
    } else if (action == 2) {
      array.evict(queue.device());
    } else {
      const int* found = part.read(queue).data;
      ASSERT_TRUE(std::equal(found, found + part.size(), expected.begin() + begin)) << turn;
    }
  }
  EXPECT_EQ(array.to_vector(), expected);
}

TEST(Array, ALimitGivesBytesWantedAndFreeAndLeavesTheQueueUsable) {
  const auto gpu = std::make_shared<MockGpu>(0, 1000);
  Array<char> held(600);
  Array<char> more(500);
  held.write(*gpu)[0] = 'x';
  EXPECT_THAT([&] { more.write(*gpu); }, throws<OutOfMemory>("500 bytes wanted", "400 free"));
  held.evict(gpu->device());
  EXPECT_NE(more.write(*gpu).data, nullptr);
  EXPECT_EQ(held.read()[0], 'x');
  EXPECT_EQ(gpu->peak_bytes(), 600);
}

TEST(Array, AsATensorItStaysWhereItIs) {
  const auto gpu = std::make_shared<MockGpu>(0);
  Array<float, 2> array({2, 3});
  array.write(*gpu);
  const Tensor tensor = array;
  EXPECT_EQ(tensor.device, Device::cuda());
  EXPECT_EQ(tensor.strides, (std::vector<Index>{3, 1}));
  EXPECT_EQ(gpu->transfers().downloads, 0);
}

TEST(Array, RefusesImpossibleShapesAndSlices) {
  EXPECT_THAT([] { return Array<double>(Index{1} << 62); }, throws<InvalidInput>("shape"));
  EXPECT_THAT([] { return Array<double>(-1); }, throws<InvalidInput>("-1"));
  EXPECT_THAT([] { return Array<char>(4).slice(2, 3); }, throws<InvalidInput>("array of 4"));
}

using OnDevice = testing::OnVariant;
CUPOLA_TEST_ON(OnDevice, testing::all_variants());

TEST_P(OnDevice, CopiesAStridedTensor) {
  const std::vector<short> cells{1, 2, 3, 4, 5, 6};
  const View<const short, 2> turned(&cells[2], {3, 2}, Extent{-1, 3});
  const Tensor copy = AnyArray::copy_of(turned, context().queue(device())).read();
  const auto* found = static_cast<const short*>(copy.data);
  EXPECT_EQ(std::vector(found, found + 6), (std::vector<short>{3, 6, 2, 5, 1, 4}));
}

TEST_P(OnDevice, LargeCopiesSurviveARoundTripAndAChangeOfContext) {
  std::vector<int> values(9'000'001);
  std::iota(values.begin(), values.end(), 0);
  Array<int> array(values);
  {
    Context other({.device = GetParam().device, .threads = 3});
    array.modify(other.queue(device()));
  }
  array.modify(context().queue(device()));
  EXPECT_TRUE(array.to_vector() == values);
}

using OnGpu = testing::OnVariant;
CUPOLA_TEST_ON(OnGpu, testing::gpu_variants());

TEST_P(OnGpu, RunningOutOfMemoryLeavesTheContextUsable) {
  Queue& queue = context().queue(device());
  EXPECT_THAT([&] { queue.allocate(Index{1} << 42); }, throws<OutOfMemory>("4398046511104"));
  Array<int> array(std::vector{1, 2});
  array.modify(queue);
  EXPECT_EQ(array.to_vector(), (std::vector{1, 2}));
}

}  // namespace
}  // namespace cupola
