#include "core/pinned_ring.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace cupola {
namespace {

/// Long enough to hide the cost of queueing a copy, and short enough to pin quickly.
constexpr Index slot_bytes = Index{2} << 20;

/// Enough to fill PCIe 5.
constexpr int most_threads = 8;

}  // namespace

PinnedRing::PinnedRing(Device device, cudaStream_t stream, std::shared_ptr<Threads> threads)
    : device_(device), stream_(stream), threads_(std::move(threads)) {}

PinnedRing::~PinnedRing() {
  if (pinned_ != nullptr && !is_forked_child()) {
    for (const Slot& slot : slots_) {
      cudaEventSynchronize(slot.idle);
      cudaEventDestroy(slot.idle);
    }
    cudaFreeHost(pinned_);
  }
}

void PinnedRing::pin() {
  const int count = 2 * std::min(threads_->count(), most_threads);
  if (pinned_ == nullptr) {
    check_cuda(cudaMallocHost(&pinned_, count * slot_bytes), "pin a buffer for transfers");
  }
  while (std::ssize(slots_) < count) {
    Slot slot{static_cast<std::byte*>(pinned_) + std::ssize(slots_) * slot_bytes};
    check_cuda(cudaEventCreateWithFlags(&slot.idle, cudaEventDisableTiming), "create an event");
    slots_.push_back(slot);
  }
}

template <class Work>
void PinnedRing::share(Index bytes, const Work& work) {
  const std::scoped_lock lock(mutex_);
  pin();
  std::atomic<Index> taken = 0;
  const auto next = [&] { return taken.fetch_add(slot_bytes); };
  threads_->run(std::min(std::ssize(slots_) / 2, divide_up(bytes, slot_bytes)), [&](Index thread) {
    const DeviceScope scope(device_);
    work(&slots_[2 * thread], next);
  });
}

void PinnedRing::upload(std::byte* destination, const std::byte* source, Index bytes) {
  share(bytes, [&](const Slot* slots, const auto& next) {
    for (Index turn = 0, offset = next(); offset < bytes; ++turn, offset = next()) {
      const Slot& slot = slots[turn % 2];
      const Index count = std::min(slot_bytes, bytes - offset);
      check_cuda(cudaEventSynchronize(slot.idle), "upload");
      std::memcpy(slot.memory, source + offset, count);
      check_cuda(cudaMemcpyAsync(destination + offset, slot.memory, count, cudaMemcpyHostToDevice,
                                 stream_),
                 "upload");
      check_cuda(cudaEventRecord(slot.idle, stream_), "upload");
    }
  });
}

void PinnedRing::download(std::byte* destination, const std::byte* source, Index bytes) {
  share(bytes, [&](const Slot* slots, const auto& next) {
    const auto request = [&](const Slot& slot) {
      const Index offset = next();
      if (offset < bytes) {
        check_cuda(
            cudaMemcpyAsync(slot.memory, source + offset, std::min(slot_bytes, bytes - offset),
                            cudaMemcpyDeviceToHost, stream_),
            "download");
        check_cuda(cudaEventRecord(slot.idle, stream_), "download");
      }
      return offset;
    };
    for (Index turn = 0, offset = request(slots[0]); offset < bytes; ++turn) {
      const Index following = request(slots[(turn + 1) % 2]);
      const Slot& slot = slots[turn % 2];
      check_cuda(cudaEventSynchronize(slot.idle), "download");
      std::memcpy(destination + offset, slot.memory, std::min(slot_bytes, bytes - offset));
      offset = following;
    }
  });
}

}  // namespace cupola
