#pragma once

#include <span>
#include <string_view>

#include "cupola/core/portable.hpp"

namespace cupola::io {

/// Memory straight from the system: a mapped file, or a buffer that grows without being copied.
class Pages {
 public:
  Pages() = default;
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  /// Makes these empty pages show a file. Returns false if the file cannot be mapped.
  bool map(int descriptor, Index size);

  /// Space after the bytes, of which `grow` then adds some to them. It is empty if the bytes would
  /// no longer fit in memory.
  std::span<char> room();
  void grow(Index count) { size_ += count; }

  std::string_view bytes() const { return {data_, static_cast<std::size_t>(size_)}; }

  /// Drops a file's pages that hold `part` from this process; reading brings them back.
  void release(std::string_view part) const;

 private:
  char* data_ = nullptr;
  Index size_ = 0;
  Index capacity_ = 0;
  bool is_file_ = false;
};

}  // namespace cupola::io
