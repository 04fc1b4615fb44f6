#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <vector>

#include "core/queues.hpp"

namespace cupola {
namespace {

// Faulting in fresh pages costs more than most passes over them. So large blocks get huge pages,
// and the last few that were freed are kept for reuse.
constexpr Index huge_page = Index{2} << 20;
constexpr Index least_pooled = 2 * huge_page;
constexpr Index most_pooled = Index{256} << 20;

class HostQueue final : public Queue {
 public:
  explicit HostQueue(Index limit)
      : Queue(Device::cpu(), limit),
        pool_limit_(limit > 0 ? lesser(limit, most_pooled) : most_pooled) {
    pool_.reserve(most_pooled / least_pooled + 1);
  }

  ~HostQueue() override { trim(0); }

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

  void release_memory() override { trim(0); }

 private:
  struct Block {
    void* memory;
    Index pages;
  };

  /// A forked child leaves the pool alone: another thread may have held its lock.
  bool is_pooled(Index bytes) const {
    return bytes >= least_pooled && bytes <= pool_limit_ && !is_forked_child();
  }

  void* reserve(Index bytes) override {
    const Index pages = (bytes - 1) / huge_page + 1;
    void* memory = nullptr;
    if (is_pooled(bytes)) {
      const std::scoped_lock lock(mutex_);
      if (const auto kept = std::ranges::find(pool_, pages, &Block::pages); kept != pool_.end()) {
        memory = kept->memory;
        pool_.erase(kept);
        return memory;
      }
    }
    if (bytes < least_pooled) {
      return posix_memalign(&memory, 128, bytes) == 0 ? memory : nullptr;
    }
    const std::size_t size = static_cast<std::size_t>(pages) * huge_page;
    if (posix_memalign(&memory, huge_page, size) != 0) {
      return nullptr;
    }
    madvise(memory, size, MADV_HUGEPAGE);
    return memory;
  }

  void release(void* memory, Index bytes) noexcept override {
    if (is_pooled(bytes)) {
      const std::scoped_lock lock(mutex_);
      pool_.push_back({memory, divide_up(bytes, huge_page)});
      trim(pool_limit_);
    } else {
      std::free(memory);
    }
  }

  /// Frees the oldest blocks until at most `bytes` are kept.
  void trim(Index bytes) {
    if (is_forked_child()) {
      return;
    }
    const std::scoped_lock lock(mutex_);
    Index kept = 0;
    for (const Block& block : pool_) {
      kept += block.pages * huge_page;
    }
    for (; kept > bytes; pool_.erase(pool_.begin())) {
      kept -= pool_.front().pages * huge_page;
      std::free(pool_.front().memory);
    }
  }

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

  Index pool_limit_;
  std::recursive_mutex mutex_;
  std::vector<Block> pool_;  ///< Oldest first.
};

}  // namespace

std::shared_ptr<Queue> make_host_queue(Index limit) {
  return std::make_shared<HostQueue>(limit);
}

Queue& host_queue() {
  static const std::shared_ptr<Queue> queue = make_host_queue(0);
  return *queue;
}

}  // namespace cupola
