#include "cupola/core/context.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <map>

#include "core/queues.hpp"
#include "cupola/core/system.hpp"

namespace cupola {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto monitor_interval = std::chrono::milliseconds(100);

/// Starting the driver and creating a CUDA context.
constexpr double gpu_start_seconds = 0.5;
/// What one thread copies through the pinned ring, and what the bus allows.
constexpr double thread_bytes_per_second = 6e9;
constexpr double bus_bytes_per_second = 25e9;

void require_usable_cuda() {
  if (is_forked_child()) {
    throw DeviceError(
        "a forked process cannot use the GPU; start workers with 'spawn', or use device 'cpu'");
  }
  if (cuda_info().gpus.empty()) {
    throw DeviceError(fmt::format("cannot use cuda: {}", cuda_info().problem));
  }
}

void add_every_gpu(std::vector<Device>& devices) {
  for (int ordinal = 0; ordinal < std::ssize(cuda_info().gpus); ++ordinal) {
    devices.push_back(Device::cuda(ordinal));
  }
}

void add_named(std::vector<Device>& devices, std::string_view name) {
  constexpr std::string_view numbered = "cuda:";
  if (name == "cpu") {
    devices.push_back(Device::cpu());
    return;
  }
  if (name == "cuda") {
    require_usable_cuda();
    add_every_gpu(devices);
    return;
  }
  int ordinal = -1;
  if (!name.starts_with(numbered) ||
      std::from_chars(name.begin() + numbered.size(), name.end(), ordinal).ptr != name.end() ||
      ordinal < 0) {
    throw InvalidInput(fmt::format("device must be auto, cpu, cuda or cuda:N, not '{}'", name));
  }
  require_usable_cuda();
  if (ordinal >= std::ssize(cuda_info().gpus)) {
    throw DeviceError(fmt::format("there is no device {}; the last is cuda:{}", name,
                                  cuda_info().gpus.size() - 1));
  }
  devices.push_back(Device::cuda(ordinal));
}

/// Empty for "auto".
std::vector<Device> parse_devices(std::string_view list) {
  std::vector<Device> devices;
  if (list != "auto") {
    for (std::size_t first = 0; first <= list.size();) {
      const std::size_t end = std::min(list.find(',', first), list.size());
      add_named(devices, list.substr(first, end - first));
      first = end + 1;
    }
  }
  return devices;
}

ContextOptions checked(const ContextOptions& options) {
  if (options.threads < 0) {
    throw InvalidInput(fmt::format("threads must be 0 (all) or more, not {}", options.threads));
  }
  if (options.memory_limit < 0) {
    throw InvalidInput(
        fmt::format("memory_limit must be 0 (none) or more, not {}", options.memory_limit));
  }
  return options;
}

}  // namespace

struct Context::State {
  explicit State(const ContextOptions& given)
      : options(checked(given)),
        named(parse_devices(given.device)),
        threads(std::make_shared<Threads>(given.threads)),
        host(make_host_queue(given.memory_limit)) {}

  ContextOptions options;
  std::vector<Device> named;
  std::shared_ptr<Threads> threads;
  std::shared_ptr<Queue> host;
  std::map<int, std::shared_ptr<Queue>> gpus;

  std::function<void(const Progress&)> monitor;
  Progress progress;
  Clock::time_point monitor_due;
  std::atomic<bool> cancelled = false;
};

Context::Context(const ContextOptions& options) : state_(std::make_unique<State>(options)) {}

Context::~Context() = default;

std::vector<Device> Context::devices() const {
  if (!state_->named.empty()) {
    return state_->named;
  }
  std::vector<Device> devices{Device::cpu()};
  if (!is_forked_child()) {
    add_every_gpu(devices);
  }
  return devices;
}

Device Context::choose(const Workload& workload) const {
  if (workload.input.is_gpu()) {
    return workload.input;  // `queue` refuses it if it is not allowed.
  }
  const double rate = std::min(bus_bytes_per_second, threads() * thread_bytes_per_second);
  const double gpu_seconds = workload.gpu_seconds +
                             static_cast<double>(workload.transfer_bytes) / rate +
                             (gpu_is_started() ? 0 : gpu_start_seconds);
  const bool gpu_is_faster = gpu_seconds < workload.cpu_seconds / threads();
  if (!gpu_is_faster && state_->named.empty()) {
    return Device::cpu();
  }
  const std::vector<Device> allowed = devices();
  const auto preferred = std::ranges::find(allowed, gpu_is_faster, &Device::is_gpu);
  return preferred != allowed.end() ? *preferred : allowed.front();
}

Queue& Context::queue(Device device) {
  if (!device.is_gpu()) {
    return *state_->host;
  }
  const std::vector<Device>& named = state_->named;
  if (!named.empty() && std::ranges::find(named, device) == named.end()) {
    throw InvalidInput(
        fmt::format("the data is on {} but device is '{}'; move the data, or use device 'auto'",
                    to_string(device), state_->options.device));
  }
  if (!state_->gpus.contains(device.ordinal) || is_forked_child()) {
    parse_devices(to_string(device));  // Throws unless this process can use that GPU.
    state_->gpus[device.ordinal] =
        make_cuda_queue(device, state_->options.memory_limit, state_->threads);
  }
  return *state_->gpus[device.ordinal];
}

int Context::threads() const {
  return state_->threads->count();
}

void Context::parallel(Index count, void (*work)(const void* state, Index task),
                       const void* state) {
  state_->threads->run(count, [&](Index task) {
    poll();
    work(state, task);
  });
}

void Context::set_monitor(std::function<void(const Progress&)> monitor) {
  state_->monitor = std::move(monitor);
  state_->progress = {};
  state_->monitor_due = {};
}

void Context::report(std::string_view stage, Index done, Index total) {
  state_->progress.stage = stage;
  state_->progress.done = done;
  state_->progress.total = total;
  poll();
}

void Context::poll() {
  if (!Threads::is_helping() && state_->monitor && Clock::now() >= state_->monitor_due) {
    state_->monitor_due = Clock::now() + monitor_interval;
    state_->monitor(state_->progress);
  }
  if (state_->cancelled) {
    throw Cancelled();
  }
}

void Context::cancel() noexcept {
  state_->cancelled = true;
}

void Context::resume() noexcept {
  state_->cancelled = false;
}

void Context::synchronize() {
  for (const auto& [ordinal, queue] : state_->gpus) {
    queue->synchronize();
  }
}

void Context::release_memory() {
  state_->host->release_memory();
  host_queue().release_memory();
  for (const auto& [ordinal, queue] : state_->gpus) {
    queue->release_memory();
  }
}

Transfers Context::transfers() const {
  Transfers total;
  for (const auto& [ordinal, queue] : state_->gpus) {
    const Transfers own = queue->transfers();
    total.uploads += own.uploads;
    total.downloads += own.downloads;
    total.uploaded_bytes += own.uploaded_bytes;
    total.downloaded_bytes += own.downloaded_bytes;
  }
  return total;
}

}  // namespace cupola
