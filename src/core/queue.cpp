#include "cupola/core/queue.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cupola/core/error.hpp"

namespace cupola {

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
            queue->release(released, bytes);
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

}  // namespace cupola
