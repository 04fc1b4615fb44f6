// The reduce and scan skeletons, given lambdas as a user would write them, against CUB on pointers.

#include <cub/device/device_reduce.cuh>
#include <sstream>

#include "cupola/core/random.hpp"
#include "cupola/core/system.hpp"
#include "cupola/exec/for_each.hpp"
#include "cupola/exec/reduce.hpp"
#include "cupola/exec/scan.hpp"
#include "harness.hpp"

namespace {

using namespace cupola;

constexpr int count = 1 << 28;

template <class T>
Array<T> random_values(exec::Gpu on, double low, double high) {
  Array<T> values(count);
  const View<T> view = values.write(on);
  exec::for_each(on, count, [=] CUPOLA_FN(Index i) {
    view[i] = static_cast<T>(low + (high - low) * Random(1).uniform(i));
  });
  return values;
}

/// Times both sides. CUB's scratch memory is allocated once, outside its time.
template <class Ours, class Cub>
bench::Result race(exec::Gpu on, const Ours& ours, const Cub& cub) {
  std::size_t bytes = 0;
  check_cuda(cub(nullptr, bytes), "size CUB's scratch");
  const auto scratch = on.queue().allocate(static_cast<Index>(bytes));
  const auto wait = [&] { on.queue().synchronize(); };
  bench::Result result;
  result.seconds = bench::median_seconds(ours, wait);
  result.peer_seconds = bench::median_seconds([&] { cub(scratch.get(), bytes); }, wait);
  result.peer =
      "CUB " + std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION);
  result.hardware = cuda_info().gpus.front().name;
  return result;
}

void time_reduce(exec::Gpu on) {
  const Array<float> values = random_values<float>(on, 0, 1);
  const View<const float> input = values.read(on);
  Array<float> sums(2);
  const View<float> output = sums.write(on);
  const auto value = [=] CUPOLA_FN(Index i) { return input[i]; };
  bench::Result result = race(
      on, [&] { exec::reduce_to(on, output.slice(0, 1), count, 0, value, exec::Plus{}); },
      [&](void* scratch, std::size_t& bytes) {
        return cub::DeviceReduce::Sum(scratch, bytes, input.data, output.data + 1, count,
                                      stream_of(on));
      });
  double exact = 0;
  for (const float item : values.to_vector()) {
    exact += item;
  }
  const double error = std::abs(sums.read()[0] / exact - 1);
  if (!(error < 1e-6)) {
    throw Error("the sum is wrong");
  }
  std::ostringstream check;
  check << std::setprecision(2) << "relative error " << error << " against a float64 sum, peer "
        << std::abs(sums.read()[1] / exact - 1);
  result.name = "exec.reduce";
  result.work = "sum of 2^28 float32, from C++";
  result.peer += " DeviceReduce";
  result.check = check.str();
  bench::print(result);
}

void time_scan(exec::Gpu on) {
  const Array<int> values = random_values<int>(on, -100, 100);
  Array<int> ours(count);
  Array<int> theirs(count);
  const View<const int> input = values.read(on);
  const View<int> output = ours.write(on);
  int* peer_output = theirs.write(on).data;
  const auto value = [=] CUPOLA_FN(Index i) { return input[i]; };
  const auto store = [=] CUPOLA_FN(Index i, int total) { output[i] = total; };
  bench::Result result = race(
      on, [&] { exec::scan(on, count, 0, value, exec::Plus{}, store); },
      [&](void* scratch, std::size_t& bytes) {
        return cub::DeviceScan::InclusiveSum(scratch, bytes, input.data, peer_output, count,
                                             stream_of(on));
      });
  if (ours.to_vector() != theirs.to_vector()) {
    throw Error("the running sums are wrong");
  }
  result.name = "exec.scan";
  result.work = "running sums of 2^28 int32, from C++";
  result.peer += " DeviceScan";
  result.check = "every element equals the peer's";
  bench::print(result);
}

}  // namespace

int main() {
  if (cuda_info().gpus.empty()) {
    return 0;
  }
  Context context({.device = "cuda"});
  if (bench::wanted("exec.reduce")) {
    time_reduce(exec::Gpu(context));
  }
  if (bench::wanted("exec.scan")) {
    time_scan(exec::Gpu(context));
  }
}
