#include "cupola/core/context.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "cupola/core/cuda_library.hpp"
#include "cupola/core/system.hpp"
#include "support/support.hpp"

namespace cupola {
namespace {

using testing::throws;

Index sum_to(Context& context, Index count) {
  std::atomic<Index> sum = 0;
  context.parallel(count, [&](Index task) { sum += task; });
  return sum;
}

auto making(const ContextOptions& options) {
  return [=] { const Context context(options); };
}

TEST(Context, RefusesBadOptionsByName) {
  for (const char* name : {"gpu", "", "cuda:", "cuda:-1", "cuda:0x", "cpu,"}) {
    EXPECT_THAT(making({.device = name}), throws<InvalidInput>("device must be")) << name;
  }
  EXPECT_THAT(making({.threads = -2}), throws<InvalidInput>("threads", "-2"));
  EXPECT_THAT(making({.memory_limit = -1}), throws<InvalidInput>("memory_limit"));
}

TEST(Context, CudaNeverFallsBack) {
  if (cuda_info().gpus.empty()) {
    EXPECT_THAT(making({.device = "cuda"}), throws<DeviceError>(cuda_info().problem));
  } else {
    EXPECT_TRUE(Context({.device = "cuda"}).choose({}).is_gpu());
    EXPECT_THAT(making({.device = "cuda:99"}), throws<DeviceError>("cuda:99"));
  }
}

TEST(Context, CpuNeverTouchesAGpu) {
  Context context({.device = "cpu"});
  EXPECT_EQ(context.choose({1e6, 0, 0, {}}), Device::cpu());
  EXPECT_THAT([&] { context.queue(Device::cuda()); }, throws<InvalidInput>("cuda:0", "'cpu'"));
}

TEST(Context, AutoCountsStartUpAndTransfers) {
  const Context context;
  EXPECT_EQ(context.choose({1e-5, 1e-4, 0, {}}), Device::cpu());
  EXPECT_EQ(context.choose({1, 0, Index{1} << 40, {}}), Device::cpu());
  EXPECT_EQ(context.choose({1e6, 1, 0, {}}).is_gpu(), !cuda_info().gpus.empty());
}

TEST(Context, ATasksExceptionReachesTheCaller) {
  Context context;
  const auto fail_once = [](Index task) {
    if (task == 777) {
      throw InvalidInput("task 777");
    }
  };
  EXPECT_THAT([&] { context.parallel(1000, fail_once); }, throws<InvalidInput>("777"));
  EXPECT_EQ(sum_to(context, 1000), 499500);
}

TEST(Context, CancellingStopsWorkUntilResumed) {
  Context context;
  std::atomic<Index> started = 0;
  const auto cancel = [&](Index) {
    ++started;
    context.cancel();
  };
  EXPECT_THROW(context.parallel(100'000, cancel), Cancelled);
  EXPECT_LE(started, context.threads());
  EXPECT_THROW(context.poll(), Cancelled);
  context.resume();
  EXPECT_EQ(sum_to(context, 10), 45);
}

TEST(Context, TheMonitorSeesProgressOnTheCallingThread) {
  Context context;
  std::vector<Progress> seen;
  const auto caller = std::this_thread::get_id();
  context.set_monitor([&](const Progress& progress) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    seen.push_back(progress);
  });
  context.report("counting", 3, 8);
  sum_to(context, 100'000);
  ASSERT_FALSE(seen.empty());
  EXPECT_EQ(seen[0].stage, "counting");
  EXPECT_EQ(seen[0].done, 3);
  EXPECT_EQ(seen[0].total, 8);
}

TEST(Context, SeparateContextsWorkFromSeparateThreads) {
  std::array<Index, 4> sums{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(sums.size());
    for (Index& sum : sums) {
      threads.emplace_back([&sum] {
        Context context;
        sum = sum_to(context, 10'000);
      });
    }
  }
  EXPECT_THAT(sums, ::testing::Each(49'995'000));
}

TEST(Context, AForkedChildRunsSeriallyAndIsToldToSpawnForTheGpu) {
  Context context;
  sum_to(context, 1000);
  const pid_t child = fork();
  if (child == 0) {
    const bool refused = ::testing::Value(making({.device = "cuda"}), throws<DeviceError>("spawn"));
    const bool serial = context.threads() == 1 && sum_to(context, 1000) == 499500;
    _exit(refused && serial && !context.choose({1e6, 0, 0, {}}).is_gpu() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(CudaLibrary, GivesAFunctionOrTheRemedy) {
  const LibraryStatus status = locate(CudaLibrary::nvrtc);
  const auto load = [](const char* name) {
    return library_function<int(int*, int*)>(CudaLibrary::nvrtc, name);
  };
  if (status.path.empty()) {
    EXPECT_THAT([&] { load("nvrtcVersion"); }, throws<DeviceError>("NVRTC", "pip install"));
    return;
  }
  int major = 0;
  int minor = 0;
  EXPECT_EQ(load("nvrtcVersion")(&major, &minor), 0);
  EXPECT_GE(major, 12);
  EXPECT_THAT([&] { load("noSuchFunction"); }, throws<DeviceError>("noSuchFunction"));
}

}  // namespace
}  // namespace cupola
