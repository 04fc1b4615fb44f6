#pragma once

// Products along one batch axis, in one type and on one device.

#include <cstdlib>

#include "cupola/exec/backend.hpp"
#include "linalg/matmul_batched/math.hpp"

namespace cupola::linalg::matmul {

/// The tuned kernels take matrices of at most this many rows and columns.
inline constexpr Index small_size = 32;

/// Matrices by batch, row and column, in any type.
struct Stack {
  std::byte* data = nullptr;
  DType type;
  Extent<3> shape;
  Extent<3> strides;
  Device device;
  bool conjugate = false;  ///< Whether the values are to be conjugated as they are read.

  Stack transposed() const {
    return {data,   type,     {shape[0], shape[2], shape[1]}, {strides[0], strides[2], strides[1]},
            device, conjugate};
  }

  Stack slice(Index first, Index count) const {
    Stack part = *this;
    part.data += first * strides[0] * type.bytes;
    part.shape.along[0] = count;
    return part;
  }

  /// Whether each matrix has contiguous rows that do not overlap.
  bool is_by_rows() const {
    return (shape[2] <= 1 || strides[2] == 1) && (shape[1] <= 1 || strides[1] >= shape[2]);
  }

  template <class T>
  View<T, 3> view() const {
    return {reinterpret_cast<T*>(data), shape, strides, device};
  }
};

/// c = alpha a b + beta c.
struct Product {
  Stack a;
  Stack b;
  Stack c;
  std::complex<double> alpha;
  std::complex<double> beta;
  bool check_finite;

  Product slice(Index first, Index count) const {
    return {a.slice(first, count), b.slice(first, count), c.slice(first, count), alpha, beta,
            check_finite};
  }

  bool is_small() const {
    return a.shape[1] <= small_size && a.shape[2] <= small_size && b.shape[2] <= small_size;
  }
};

/// What becomes of a sum of products.
template <class T>
struct Scaling {
  T alpha;
  T beta;
  bool reads_c;

  explicit Scaling(const Product& product)
      : alpha(number<T>(product.alpha.real(), product.alpha.imag())),
        beta(number<T>(product.beta.real(), product.beta.imag())),
        reads_c(product.beta != 0.0) {}

  CUPOLA_FN T operator()(T sum, const T& old) const {
    return multiply_add(alpha, sum, reads_c ? multiply_add(beta, old, T{}) : T{});
  }
};

template <class On>
struct Portable {
  /// Converts `source`, of any type, into `destination`, of one of a product's four.
  static void copy(On on, const Stack& source, const Stack& destination);

  /// The first cell that is NaN or infinite, counting in order; the stack's size if none is.
  static Index first_not_finite(On on, const Stack& stack);

  static void multiply(On on, const Product& product);
};

/// Each returns false if it was asked to check and a result is not finite.
bool multiply_tuned(exec::Cpu on, const Product& product);
bool multiply_tuned(exec::Gpu on, const Product& product);

/// Whether the offsets within one group of the GPU's kernel fit 32 bits.
inline bool suits_groups(const Stack& stack) {
  constexpr Index most_stride = Index{1} << 16;
  return std::abs(stack.strides[0]) <= most_stride && std::abs(stack.strides[1]) <= most_stride &&
         std::abs(stack.strides[2]) <= most_stride;
}

/// Whether cuBLAS can read the operand as it is.
inline bool suits_cublas(const Stack& stack) {
  const bool fits =
      greater(stack.strides[1], stack.strides[2]) <= INT32_MAX && stack.strides[0] >= 0;
  return fits && (stack.transposed().is_by_rows() || (stack.is_by_rows() && !stack.conjugate));
}

/// Each operand must suit it, and `c` be by rows.
void multiply_with_cublas(exec::Gpu on, const Product& product);

/// Multiplies on that device, converting and moving in slabs whatever needs it.
bool multiply(Context& context, Device device, Product product);

}  // namespace cupola::linalg::matmul
