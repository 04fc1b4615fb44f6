#include "cupola/exec/for_each.hpp"
#include "cupola/exec/reduce.hpp"
#include "linalg/matmul_batched/product.hpp"

namespace cupola::linalg::matmul {
namespace {

using exec::Backend;

template <class T>
CUPOLA_FN double widen(const std::byte* cell) {
  using Widened = std::conditional_t<std::is_class_v<T>, float, double>;
  return static_cast<Widened>(*reinterpret_cast<const T*>(cell));
}

template <class T8, class T16, class T32, class T64>
CUPOLA_FN double widen(const std::byte* cell, int bytes) {
  return bytes == 1   ? widen<T8>(cell)
         : bytes == 2 ? widen<T16>(cell)
         : bytes == 4 ? widen<T32>(cell)
                      : widen<T64>(cell);
}

/// One kernel reads every type, since a kernel for each pair would be some fifty.
CUPOLA_FN Complex<double> read(const Stack& stack, Index matrix, Index row, Index column) {
  const int bytes = stack.type.bytes;
  const std::byte* cell =
      stack.data +
      (matrix * stack.strides[0] + row * stack.strides[1] + column * stack.strides[2]) * bytes;
  switch (stack.type.kind) {
    case DType::Kind::complex:
      return conjugated_if<Complex<double>>(
          {widen<float, float, float, double>(cell, bytes / 2),
           widen<float, float, float, double>(cell + bytes / 2, bytes / 2)},
          stack.conjugate);
    case DType::Kind::floating:
      return {widen<Float16, Float16, float, double>(cell, bytes), 0};
    case DType::Kind::brain_floating:
      return {widen<BFloat16>(cell), 0};
    case DType::Kind::signed_integer:
      return {widen<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(cell, bytes), 0};
    default:
      return {widen<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(cell, bytes), 0};
  }
}

template <class T>
void copy_as(Backend on, Stack source, View<T, 3> destination) {
  exec::for_each(on, destination.shape, [=] CUPOLA_FN(Index matrix, Index row, Index column) {
    const Complex<double> value = read(source, matrix, row, column);
    destination(matrix, row, column) = number<T>(value.real, value.imag);
  });
}

template <class T>
void multiply_as(Backend on, Product product) {
  const View<const T, 3> a = product.a.view<T>();
  const View<const T, 3> b = product.b.view<T>();
  const View<T, 3> c = product.c.view<T>();
  const bool conjugate_a = product.a.conjugate;
  const bool conjugate_b = product.b.conjugate;
  const Scaling<T> scaling(product);
  exec::for_each(
      on, c.shape,
      [=] CUPOLA_FN(Index matrix, Index row, Index column) {
        T sum{};
        for (Index k = 0; k < a.shape[2]; ++k) {
          sum = multiply_add(conjugated_if(a(matrix, row, k), conjugate_a),
                             conjugated_if(b(matrix, k, column), conjugate_b), sum);
        }
        c(matrix, row, column) = scaling(sum, c(matrix, row, column));
      },
      exec::Grain::for_cost(a.shape[2]));
}

}  // namespace

template <class On>
void Portable<On>::copy(On on, const Stack& source, const Stack& destination) {
  visit_scalar(destination.type, [&]<class T>(T) { copy_as(on, source, destination.view<T>()); });
}

template <class On>
Index Portable<On>::first_not_finite(On on, const Stack& stack) {
  const Stack cells = stack;
  const Index size = cells.shape.size();
  return exec::reduce(
      on, size, size,
      [=] CUPOLA_FN(Index i) {
        const Extent<3> at = size <= UINT32_MAX ? exec::detail::position_of(
                                                      static_cast<std::uint32_t>(i), cells.shape)
                                                : exec::detail::position_of(i, cells.shape);
        return is_finite(read(cells, at[0], at[1], at[2])) ? size : i;
      },
      exec::Least{});
}

template <class On>
void Portable<On>::multiply(On on, const Product& product) {
  visit_scalar(product.c.type, [&]<class T>(T) { multiply_as<T>(on, product); });
}

template struct Portable<Backend>;

}  // namespace cupola::linalg::matmul
