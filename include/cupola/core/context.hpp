#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cupola/core/error.hpp"
#include "cupola/core/field.hpp"
#include "cupola/core/queue.hpp"

namespace cupola {

struct ContextOptions {
  std::string device = "auto";
  int threads = 0;
  Index memory_limit = 0;

  static constexpr auto fields() {
    return std::tuple{
        Field{"device", &ContextOptions::device,
              "Where to run: auto (the faster), cpu, cuda, cuda:N, or a list with commas."},
        Field{"threads", &ContextOptions::threads, "The most CPU threads to use; 0 for all."},
        Field{"memory_limit", &ContextOptions::memory_limit,
              "The most bytes to allocate on a GPU, or to use as buffers on the CPU; 0 for no "
              "limit."}};
  }
};

/// A method's estimate of one call, from which a context picks the device.
struct Workload {
  double cpu_seconds = 0;  ///< On one core.
  double gpu_seconds = 0;  ///< On a data-centre GPU, without transfers.
  Index transfer_bytes = 0;
  Device input;  ///< Where the input is. Work on a GPU's data stays on that GPU.
};

struct Progress {
  std::string stage;  ///< Empty if the work has reported none.
  Index done = 0;
  Index total = 0;
};

/// The devices, threads and memory that methods may use, and the means to watch and stop them.
/// Use a context from one thread at a time. Making one touches no GPU unless it names one.
class Context {
 public:
  explicit Context(const ContextOptions& options = {});
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  /// The devices it may use. For "auto" this starts the CUDA driver, to count the GPUs.
  std::vector<Device> devices() const;

  /// The allowed device that would finish first, start-up and transfers counted.
  Device choose(const Workload& workload = {}) const;

  /// Made on first use. Throws if this context may not use that device.
  Queue& queue(Device device);

  int threads() const;

  /// Calls `work(task)` for each task in [0, count), on this context's threads. An exception from
  /// a task, or cancellation, ends the loop and is thrown here.
  template <class Work>
  void parallel(Index count, const Work& work) {
    parallel(
        count, [](const void* state, Index task) { (*static_cast<const Work*>(state))(task); },
        &work);
  }
  void parallel(Index count, void (*work)(const void* state, Index task), const void* state);

  /// While work runs, `monitor` is called on the thread that started it, up to ten times a second.
  /// It may throw, or call `cancel`, to stop the work. Setting it forgets earlier progress.
  void set_monitor(std::function<void(const Progress&)> monitor);

  /// For methods: records progress, then polls. Not from within `parallel`.
  void report(std::string_view stage, Index done, Index total);

  /// For methods: calls the monitor if it is due, and throws `Cancelled` if asked to stop.
  void poll();

  /// Stops present and later work until `resume`. Safe from any thread and in a signal handler.
  void cancel() noexcept;
  void resume() noexcept;

  /// Waits for every GPU that this context has used.
  void synchronize();

  /// Returns the unused memory of its pools to the GPUs and the system.
  void release_memory();

  Transfers transfers() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cupola
