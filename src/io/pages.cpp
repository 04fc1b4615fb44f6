#include "io/pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "cupola/core/queue.hpp"

namespace cupola::io {

Pages::~Pages() {
  if (data_ != nullptr) {
    munmap(data_, capacity_);
  }
}

bool Pages::map(int descriptor, Index size) {
  void* mapped = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (mapped == MAP_FAILED) {
    return false;
  }
  data_ = static_cast<char*>(mapped);
  size_ = size;
  capacity_ = size;
  is_file_ = true;
  return true;
}

std::span<char> Pages::room() {
  constexpr Index step = Index{1} << 20;  // Small enough to fill between two looks at Ctrl-C.
  if (size_ == capacity_) {
    const Index more = round_up(capacity_ / 4 + 1, step);
    if (capacity_ > host_queue().available() / 2) {  // The table needs the other half.
      return {};
    }
    void* grown = data_ == nullptr ? mmap(nullptr, more, PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                                   : mremap(data_, capacity_, capacity_ + more, MREMAP_MAYMOVE);
    if (grown == MAP_FAILED) {
      return {};
    }
    data_ = static_cast<char*>(grown);
    capacity_ += more;
  }
  return {data_ + size_, static_cast<std::size_t>(std::min(step, capacity_ - size_))};
}

void Pages::release(std::string_view part) const {
  if (is_file_ && !part.empty()) {
    const Index page = sysconf(_SC_PAGESIZE);
    const Index first = (part.data() - data_) / page * page;
    madvise(data_ + first, part.end() - data_ - first, MADV_DONTNEED);
  }
}

}  // namespace cupola::io
