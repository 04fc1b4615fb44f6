#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "core/threads.hpp"
#include "cupola/core/cuda_call.hpp"

namespace cupola {

/// Moves pageable memory at nearly the bus's speed. The driver stages such a copy on one thread;
/// here several threads each fill or empty two pinned slots in turn while the bus moves the other.
class PinnedRing {
 public:
  /// Smaller copies are left to the driver.
  static constexpr Index least_bytes = Index{4} << 20;

  PinnedRing(Device device, cudaStream_t stream, std::shared_ptr<Threads> threads);
  PinnedRing(const PinnedRing&) = delete;
  PinnedRing& operator=(const PinnedRing&) = delete;
  ~PinnedRing();

  void upload(std::byte* destination, const std::byte* source, Index bytes);
  void download(std::byte* destination, const std::byte* source, Index bytes);

 private:
  struct Slot {
    std::byte* memory = nullptr;
    cudaEvent_t idle = nullptr;  ///< Follows the last copy that used it.
  };

  /// Runs `work(two slots, next)` on each thread; `next()` hands out the offsets of the pieces.
  template <class Work>
  void share(Index bytes, const Work& work);
  void pin();

  Device device_;
  cudaStream_t stream_;
  std::shared_ptr<Threads> threads_;
  std::mutex mutex_;
  void* pinned_ = nullptr;
  std::vector<Slot> slots_;
};

}  // namespace cupola
