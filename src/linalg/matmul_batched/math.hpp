#pragma once

#include <cmath>
#include <complex>
#include <type_traits>

#include "cupola/core/dtype.hpp"

namespace cupola::linalg::matmul {

/// Laid out as `std::complex`, which kernels cannot call.
template <class R>
struct Complex {
  R real;
  R imag;
};

template <class T>
inline constexpr bool is_complex = !std::is_arithmetic_v<T>;

template <class T>
struct RealPart {
  using Type = T;
};

template <class R>
struct RealPart<Complex<R>> {
  using Type = R;
};

template <class T>
using Real = typename RealPart<T>::Type;

/// A real `T` drops `imag`.
template <class T>
CUPOLA_FN T number(double real, [[maybe_unused]] double imag) {
  if constexpr (is_complex<T>) {
    return {static_cast<Real<T>>(real), static_cast<Real<T>>(imag)};
  } else {
    return static_cast<T>(real);
  }
}

/// a b + sum.
template <class T>
CUPOLA_FN T multiply_add(T a, T b, T sum) {
  if constexpr (is_complex<T>) {
    return {a.real * b.real + (sum.real - a.imag * b.imag),
            a.real * b.imag + (sum.imag + a.imag * b.real)};
  } else {
    return a * b + sum;
  }
}

template <class T>
CUPOLA_FN T conjugated_if(T value, [[maybe_unused]] bool conjugate) {
  if constexpr (is_complex<T>) {
    value.imag = conjugate ? -value.imag : value.imag;
  }
  return value;
}

template <class T>
CUPOLA_FN bool is_finite(T value) {
  if constexpr (is_complex<T>) {
    return is_finite(value.real) && is_finite(value.imag);
  } else {
    return fabs(value) < static_cast<T>(HUGE_VAL);
  }
}

/// Calls `use(T{})` with the one of the four types of a product that `type` stands for.
template <class Use>
void visit_scalar(DType type, const Use& use) {
  visit_dtype<float, double, std::complex<float>, std::complex<double>>(type, [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T>) {
      use(T{});
    } else {
      use(Complex<typename T::value_type>{});
    }
  });
}

}  // namespace cupola::linalg::matmul
