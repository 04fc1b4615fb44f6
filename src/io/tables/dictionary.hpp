#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cupola::io {

/// Numbers texts from 0 in order of first appearance. It uses open addressing, because a column of
/// identifiers would cost `std::unordered_map` an allocation a row.
class Dictionary {
 public:
  Dictionary() = default;
  explicit Dictionary(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      add(text);
    }
  }

  std::int32_t add(std::string_view text) {
    if (2 * texts_.size() >= slots_.size()) {
      grow();
    }
    const std::uint32_t hash = hash_of(text);
    Slot& slot = slots_[position(text, hash)];
    if (slot.label < 0) {
      slot = {hash, static_cast<std::int32_t>(texts_.size())};
      texts_.emplace_back(text);
    }
    return slot.label;
  }

  /// -1 if the text is not among them.
  std::int32_t find(std::string_view text) const {
    return slots_.empty() ? -1 : slots_[position(text, hash_of(text))].label;
  }

  const std::vector<std::string>& texts() const { return texts_; }
  std::vector<std::string> take_texts() && { return std::move(texts_); }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::int32_t label = -1;
  };

  /// Most categories are a few letters, for which a call to `std::hash` costs more than the rest.
  static std::uint32_t hash_of(std::string_view text) {
    if (text.size() > sizeof(std::uint64_t)) {
      return static_cast<std::uint32_t>(std::hash<std::string_view>()(text));
    }
    std::uint64_t packed = 0;
    for (const char letter : text) {
      packed = packed << 8 | static_cast<unsigned char>(letter);
    }
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return static_cast<std::uint32_t>((packed ^ packed >> 32) * golden_ratio >> 32);
  }

  /// The slot that holds the text, or the free one where it belongs.
  std::size_t position(std::string_view text, std::uint32_t hash) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = hash & mask;
    while (slots_[at].label >= 0 && (slots_[at].hash != hash || texts_[slots_[at].label] != text)) {
      at = (at + 1) & mask;
    }
    return at;
  }

  void grow() {
    const std::size_t size = slots_.empty() ? 8 : 2 * slots_.size();
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(size))) {
      if (slot.label >= 0) {
        slots_[position(texts_[slot.label], slot.hash)] = slot;
      }
    }
  }

  std::vector<std::string> texts_;
  std::vector<Slot> slots_;
};

}  // namespace cupola::io
