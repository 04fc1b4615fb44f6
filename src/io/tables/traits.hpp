#pragma once

// What a column's values demand of the type that stores them.

#include <cmath>
#include <cstdint>
#include <utility>

#include "cupola/core/dtype.hpp"
#include "io/tables/numbers.hpp"

namespace cupola::io {

/// A set of the flags in `trait`. A column's traits are the union of its cells'.
using Traits = std::uint16_t;

namespace trait {

inline constexpr Traits not_uint8 = 1 << 0;
inline constexpr Traits not_int8 = 1 << 1;
inline constexpr Traits not_uint16 = 1 << 2;
inline constexpr Traits not_int16 = 1 << 3;
inline constexpr Traits not_int32 = 1 << 4;
inline constexpr Traits not_int64 = 1 << 5;
inline constexpr Traits not_uint64 = 1 << 6;
inline constexpr Traits not_integer = (1 << 7) - 1;
inline constexpr Traits not_float = 1 << 7;
inline constexpr Traits long_whole = 1 << 8;  ///< Digits that a double might change.
inline constexpr Traits real = 1 << 9;        ///< A measurement, for which a double is enough.
inline constexpr Traits text = 1 << 10;
inline constexpr Traits present = 1 << 11;  ///< Not missing.

}  // namespace trait

/// Which integer types cannot hold it.
inline Traits range_traits(std::int64_t value) {
  using namespace trait;
  return (std::in_range<std::uint8_t>(value) ? 0 : not_uint8) |
         (std::in_range<std::int8_t>(value) ? 0 : not_int8) |
         (std::in_range<std::uint16_t>(value) ? 0 : not_uint16) |
         (std::in_range<std::int16_t>(value) ? 0 : not_int16) |
         (std::in_range<std::int32_t>(value) ? 0 : not_int32) | (value >= 0 ? 0 : not_uint64);
}

/// For a value below `exact_limit` in size.
inline Traits traits_of(double value) {
  using namespace trait;
  const auto whole = static_cast<std::int64_t>(value);
  return present | (static_cast<float>(value) == value ? 0 : not_float) |
         (static_cast<double>(whole) == value ? range_traits(whole) : not_integer | real);
}

Traits traits_of(const Number& number);

/// How a column is stored.
struct Storage {
  enum class Kind : std::uint8_t { nothing, numbers, labels };

  Kind kind = Kind::nothing;
  DType type;

  friend bool operator==(Storage, Storage) = default;
};

/// The narrowest storage that changes no value.
Storage narrowest_storage(Traits traits);

}  // namespace cupola::io
