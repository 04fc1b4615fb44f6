#include "cupola/core/queue.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "core/queues.hpp"
#include "cupola/core/error.hpp"

namespace cupola {
namespace {

class HostQueue final : public Queue {
 public:
  explicit HostQueue(Index limit) : Queue(Device::cpu(), limit) {}

  void copy(void* destination, const void* source, Index bytes) override {
    if (bytes > 0) {
      std::memcpy(destination, source, bytes);
    }
  }

  void clear(void* destination, Index bytes) override {
    if (bytes > 0) {
      std::memset(destination, 0, bytes);
    }
  }

 private:
  void* reserve(Index bytes) override {
    // Faulting in small pages costs more than most first passes over a large array.
    constexpr Index huge_page = Index{2} << 20;
    const bool large = bytes >= 2 * huge_page;
    void* memory = nullptr;
    if (posix_memalign(&memory, large ? huge_page : 64, bytes) != 0) {
      return nullptr;
    }
    if (large) {
      madvise(memory, bytes, MADV_HUGEPAGE);
    }
    return memory;
  }

  void release(void* memory) noexcept override { std::free(memory); }

  Index free_bytes() const override {
    static const Index physical = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return std::max<Index>(physical - allocated_bytes(), 0);
  }

  void copy_in(void* destination, const void* source, Index bytes) override {
    copy(destination, source, bytes);
  }

  void copy_out(void* destination, const void* source, Index bytes) override {
    copy(destination, source, bytes);
  }
};

}  // namespace

std::shared_ptr<std::byte> Queue::allocate(Index bytes) {
  if (bytes == 0) {
    return nullptr;
  }
  const bool over_limit = device_.is_gpu() && limit_ > 0 && bytes > limit_ - allocated_;
  auto* memory = static_cast<std::byte*>(over_limit ? nullptr : reserve(bytes));
  if (memory == nullptr) {
    throw OutOfMemory(fmt::format(
        "out of memory on {}: {} bytes wanted, {} free; {}", to_string(device_), bytes, available(),
        over_limit ? "raise memory_limit" : "free some memory or use a smaller input"));
  }
  peak_ = std::max(peak_.load(), allocated_ += bytes);
  return {memory, [queue = shared_from_this(), bytes](std::byte* released) {
            queue->release(released);
            queue->allocated_ -= bytes;
          }};
}

Index Queue::available() const {
  if (limit_ == 0) {
    return free_bytes();
  }
  return std::min(free_bytes(), limit_ - (device_.is_gpu() ? allocated_.load() : 0));
}

void Queue::upload(void* destination, const void* host_source, Index bytes) {
  if (bytes > 0) {
    copy_in(destination, host_source, bytes);
    ++uploads_;
    uploaded_bytes_ += bytes;
  }
}

void Queue::download(void* host_destination, const void* source, Index bytes) {
  if (bytes > 0) {
    copy_out(host_destination, source, bytes);
    ++downloads_;
    downloaded_bytes_ += bytes;
  }
}

Transfers Queue::transfers() const {
  return {uploads_, downloads_, uploaded_bytes_, downloaded_bytes_};
}

std::shared_ptr<Queue> make_host_queue(Index limit) {
  return std::make_shared<HostQueue>(limit);
}

Queue& host_queue() {
  static const std::shared_ptr<Queue> queue = make_host_queue(0);
  return *queue;
}

}  // namespace cupola
