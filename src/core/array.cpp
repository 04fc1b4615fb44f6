#include "cupola/core/array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <mutex>

#include "core/range_set.hpp"

namespace cupola {
namespace detail {

/// The copies of one allocation, at most one on each device. GPUs exchange through the host.
class Storage {
 public:
  explicit Storage(Index bytes) : bytes_(bytes) {}

  std::shared_ptr<std::byte> access(Queue& queue, Range range, Bytes::Access access) {
    const std::scoped_lock lock(mutex_);
    Copy& copy = copy_on(queue);
    if (access != Bytes::Access::write) {
      fetch(copy, range);
    }
    if (access != Bytes::Access::read) {
      for (auto& [ordinal, other] : copies_) {
        if (&other != &copy) {
          other.valid.remove(range);
        }
      }
      copy.valid.add(range);
    }
    return {copy.memory, copy.memory.get() + range.first};
  }

  void evict(Device device) {
    const std::scoped_lock lock(mutex_);
    const auto found = copies_.find(device.ordinal);
    if (device.is_gpu() && found != copies_.end()) {
      for (const Range range : found->second.valid.ranges()) {
        fetch_to_host(range);
      }
      copies_.erase(found);
    }
  }

  bool is_valid_on(Device device, Range range) {
    const std::scoped_lock lock(mutex_);
    const auto found = copies_.find(device.ordinal);
    return found != copies_.end() && found->second.valid.gaps(range).empty();
  }

  /// The queue of a GPU that holds all of `range`, or null.
  std::shared_ptr<Queue> gpu_holding(Range range) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [ordinal, copy] : copies_) {
      if (copy.queue->device().is_gpu() && copy.valid.gaps(range).empty()) {
        return copy.queue;
      }
    }
    return nullptr;
  }

 private:
  struct Copy {
    std::shared_ptr<Queue> queue;  ///< The last to use it.
    std::shared_ptr<std::byte> allocation;
    std::shared_ptr<std::byte> memory;  ///< The same, as `queue` must release it.
    RangeSet valid;
  };

  Copy& copy_on(Queue& queue) {
    const int ordinal = queue.device().ordinal;
    if (!copies_.contains(ordinal)) {
      const auto memory = queue.allocate(bytes_);
      copies_[ordinal] = {queue.shared_from_this(), memory, memory, {}};
    }
    Copy& copy = copies_[ordinal];
    if (queue.device().is_gpu() && copy.queue.get() != &queue) {
      hand_over(copy, queue);
    }
    return copy;
  }

  /// Lets another context use a GPU's memory. It is still freed in the order of the queue that
  /// allocated it, so the new one must have finished by then.
  static void hand_over(Copy& copy, Queue& queue) {
    copy.queue->synchronize();
    copy.queue = queue.shared_from_this();
    copy.memory = {copy.memory.get(), [owned = copy.allocation, user = copy.queue](std::byte*) {
                     try {
                       user->synchronize();
                     } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its work is over.
                     }
                   }};
  }

  void fetch_to_host(Range range) {
    Copy& host = copy_on(host_queue());
    for (auto& [ordinal, source] : copies_) {
      for (const Range gap : host.valid.gaps(range)) {
        for (const Range part : source.valid.within(gap)) {
          source.queue->download(host.memory.get() + part.first, source.memory.get() + part.first,
                                 part.size());
          host.valid.add(part);
        }
      }
    }
  }

  void fetch(Copy& copy, Range range) {
    for (const Range gap : copy.valid.gaps(range)) {
      fetch_to_host(gap);
      if (copy.queue->device().is_gpu()) {
        const Copy& host = copy_on(host_queue());
        for (const Range part : host.valid.within(gap)) {
          copy.queue->upload(copy.memory.get() + part.first, host.memory.get() + part.first,
                             part.size());
          copy.valid.add(part);
        }
      }
    }
  }

  Index bytes_;
  std::mutex mutex_;
  std::map<int, Copy> copies_;  ///< By ordinal.
};

Bytes::Bytes(const std::vector<Index>& shape, Index element_bytes) : count_(element_bytes) {
  for (const Index length : shape) {
    if (length < 0 || __builtin_mul_overflow(count_, length, &count_)) {
      throw InvalidInput(fmt::format("no array can have the shape ({})", fmt::join(shape, ", ")));
    }
  }
  storage_ = std::make_shared<Storage>(count_);
}

void* Bytes::access(Queue& queue, Access access) const {
  return count_ == 0 ? nullptr : storage_->access(queue, {first_, first_ + count_}, access).get();
}

Bytes Bytes::slice(Index first, Index count) const {
  if (first < 0 || count < 0 || count > count_ - first) {
    throw InvalidInput(
        fmt::format("cannot take {} bytes from byte {} of an array of {}", count, first, count_));
  }
  Bytes part = *this;
  part.first_ += first;
  part.count_ = count;
  return part;
}

void Bytes::evict(Device device) const {
  if (storage_) {
    storage_->evict(device);
  }
}

bool Bytes::is_valid_on(Device device) const {
  return count_ == 0 || storage_->is_valid_on(device, {first_, first_ + count_});
}

Tensor Bytes::tensor(DType type, std::vector<Index> shape, Queue& queue) const {
  std::shared_ptr<std::byte> memory;
  if (count_ > 0) {
    memory = storage_->access(queue, {first_, first_ + count_}, Access::read);
  }
  queue.synchronize();  // A tensor carries no queue, so whoever takes it cannot wait.
  return {memory.get(), type, std::move(shape), queue.device(), memory};
}

Tensor Bytes::tensor(DType type, std::vector<Index> shape) const {
  const bool on_host = is_valid_on(Device::cpu());
  const auto gpu = on_host ? nullptr : storage_->gpu_holding({first_, first_ + count_});
  return tensor(type, std::move(shape), gpu ? *gpu : host_queue());
}

}  // namespace detail

AnyArray AnyArray::copy_of(const Tensor& source, Queue& queue) {
  const bool on_gpu = source.device.is_gpu();
  if (on_gpu && (source.device != queue.device() || !source.is_contiguous())) {
    throw InvalidInput(
        fmt::format("an array on {} can be copied only there, and only if it is "
                    "contiguous; use its own library to move it",
                    to_string(source.device)));
  }
  if (!source.is_contiguous() && queue.device().is_gpu()) {
    return copy_of(copy_of(source).read(), queue);
  }
  const detail::Bytes bytes(source.shape, source.type.bytes);
  void* destination = bytes.access(queue, detail::Bytes::Access::write);
  const Index count = source.size() * source.type.bytes;
  if (on_gpu) {
    queue.copy(destination, source.data, count);
    queue.synchronize();
  } else if (queue.device().is_gpu()) {
    queue.upload(destination, source.data, count);
  } else {
    copy_contiguous(source, destination);
  }
  return {source.type, source.shape, bytes};
}

}  // namespace cupola
