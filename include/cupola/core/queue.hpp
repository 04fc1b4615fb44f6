#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <typeindex>

#include "cupola/core/device.hpp"
#include "cupola/core/portable.hpp"

namespace cupola {

/// Copies between the host and GPUs.
struct Transfers {
  Index uploads = 0;
  Index downloads = 0;
  Index uploaded_bytes = 0;
  Index downloaded_bytes = 0;
};

/// One device as one context uses it: its memory, and the order that work runs in. A GPU's queue
/// is a CUDA stream and a memory pool. Calls may return before the device has done the work,
/// but host memory given to them is finished with.
class Queue : public std::enable_shared_from_this<Queue> {
 public:
  /// `limit` bounds a GPU's allocations, in bytes; 0 leaves that to the device.
  Queue(Device device, Index limit) : device_(device), limit_(limit) {}
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue() = default;

  Device device() const { return device_; }

  /// Uninitialised memory aligned to 128 bytes or more, released with its last pointer.
  std::shared_ptr<std::byte> allocate(Index bytes);

  /// The bytes that a method may plan to allocate now. Asking a GPU takes some microseconds.
  Index available() const;
  Index allocated_bytes() const { return allocated_; }
  Index peak_bytes() const { return peak_; }

  void upload(void* destination, const void* host_source, Index bytes);
  void download(void* host_destination, const void* source, Index bytes);
  Transfers transfers() const;

  /// Within this device.
  virtual void copy(void* destination, const void* source, Index bytes) = 0;
  virtual void clear(void* destination, Index bytes) = 0;

  /// Waits for everything queued.
  virtual void synchronize() {}

  /// Returns the pool's unused memory to the device.
  virtual void release_memory() {}

  /// The `cudaStream_t`; null on the CPU.
  virtual void* stream() const { return nullptr; }

  /// The one `T` that lives as long as this queue, such as a library's handle. It is made from the
  /// queue on first use.
  template <class T>
  T& attachment() {
    std::shared_ptr<void>& kept = attachments_[typeid(T)];
    if (!kept) {
      kept = std::make_shared<T>(*this);
    }
    return *static_cast<T*>(kept.get());
  }

 protected:
  std::map<std::type_index, std::shared_ptr<void>> attachments_;

  /// Null if there is no room.
  virtual void* reserve(Index bytes) = 0;
  virtual void release(void* memory, Index bytes) noexcept = 0;
  virtual Index free_bytes() const = 0;
  virtual void copy_in(void* destination, const void* host_source, Index bytes) = 0;
  virtual void copy_out(void* host_destination, const void* source, Index bytes) = 0;

 private:
  Device device_;
  Index limit_;
  std::atomic<Index> allocated_ = 0;
  std::atomic<Index> peak_ = 0;
  std::atomic<Index> uploads_ = 0;
  std::atomic<Index> downloads_ = 0;
  std::atomic<Index> uploaded_bytes_ = 0;
  std::atomic<Index> downloaded_bytes_ = 0;
};

/// Host memory outside any context.
Queue& host_queue();

}  // namespace cupola
