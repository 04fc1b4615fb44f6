#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <type_traits>

#include "cupola/core/error.hpp"
#include "cupola/core/portable.hpp"

namespace cupola {

/// IEEE half precision, as storage: it converts to float and no more.
struct Float16 {
  std::uint16_t bits;

  CUPOLA_FN explicit operator float() const {
    const std::uint32_t sign = (bits & 0x8000U) << 16;
    const std::uint32_t rest = (bits & 0x7fffU) << 13;
    if ((bits & 0x7c00U) == 0x7c00U) {
      return copy_bits<float>(sign | 0x7f800000U | rest);
    }
    return copy_bits<float>(sign | rest) * 0x1p112F;  // The two exponent biases differ by 112.
  }
};

/// The top half of a float, as storage.
struct BFloat16 {
  std::uint16_t bits;

  CUPOLA_FN explicit operator float() const {
    return copy_bits<float>(static_cast<std::uint32_t>(bits) << 16);
  }
};

/// An element type known only at run time.
struct DType {
  /// Numbered as DLPack numbers them.
  enum class Kind : std::uint8_t {
    signed_integer = 0,
    unsigned_integer = 1,
    floating = 2,
    brain_floating = 4,
    complex = 5,
    boolean = 6,
  };

  Kind kind = Kind::floating;
  std::uint8_t bytes = 8;

  friend constexpr bool operator==(DType, DType) = default;
};

/// NumPy's name for it, such as "float32".
std::string to_string(DType type);

namespace detail {

template <class T>
constexpr DType::Kind kind_of() {
  using enum DType::Kind;
  if constexpr (std::is_same_v<T, bool>) {
    return boolean;
  } else if constexpr (std::is_integral_v<T>) {
    return std::is_signed_v<T> ? signed_integer : unsigned_integer;
  } else if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, Float16>) {
    return floating;
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return brain_floating;
  } else {
    static_assert(std::is_same_v<T, std::complex<typename T::value_type>>);
    return complex;
  }
}

}  // namespace detail

template <class T>
inline constexpr DType dtype_of{detail::kind_of<std::remove_cv_t<T>>(), sizeof(T)};

/// Calls `use(T{})` with the one of `Types` that `type` stands for.
template <class... Types, class Use>
void visit_dtype(DType type, Use&& use) {
  if (!((type == dtype_of<Types> && (use(Types{}), true)) || ...)) {
    std::string accepted;
    ((accepted += (accepted.empty() ? "" : ", ") + to_string(dtype_of<Types>)), ...);
    throw InvalidInput("cannot use " + to_string(type) + " values; convert to one of " + accepted);
  }
}

/// `visit_dtype` over every type that is not complex. Booleans come as `uint8_t`.
template <class Use>
void visit_real(DType type, Use&& use) {
  visit_dtype<std::uint8_t, std::int8_t, std::uint16_t, std::int16_t, std::uint32_t, std::int32_t,
              std::uint64_t, std::int64_t, Float16, BFloat16, float, double>(
      type == dtype_of<bool> ? dtype_of<std::uint8_t> : type, use);
}

}  // namespace cupola
