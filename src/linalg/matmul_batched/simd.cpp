// Products on the CPU. Four rows by two vectors of sums stay in registers; the last vector of a row
// overlaps the one before it, so no size needs masks. Memory bounds it.

#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_SSSE3)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/matmul_batched/simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <atomic>

#include "cupola/linalg/gemm.hpp"
#include "linalg/matmul_batched/product.hpp"

HWY_BEFORE_NAMESPACE();
namespace cupola::linalg::matmul::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int block_rows = 4;

/// Some columns of c = alpha a b for one matrix. Returns zeros, or NaN where a result is not
/// finite.
template <int Vectors, class Tag, class R>
HWY_INLINE hn::Vec<Tag> multiply_columns(Tag tag, View<const R, 2> a, View<const R, 2> b,
                                         View<R, 2> c, R alpha, const Index (&columns)[Vectors],
                                         hn::Vec<Tag> poison) {
  for (Index first = 0; first < c.shape[0]; first += block_rows) {
    Index rows[block_rows];
    hn::Vec<Tag> sums[block_rows][Vectors];
    CUPOLA_UNROLL
    for (int row = 0; row < block_rows; ++row) {
      rows[row] = lesser(first + row, c.shape[0] - 1);
      CUPOLA_UNROLL
      for (auto& sum : sums[row]) {
        sum = hn::Zero(tag);
      }
    }
    for (Index k = 0; k < a.shape[1]; ++k) {
      CUPOLA_UNROLL
      for (int vector = 0; vector < Vectors; ++vector) {
        const auto right = hn::LoadU(tag, b.data + k * b.strides[0] + columns[vector]);
        CUPOLA_UNROLL
        for (int row = 0; row < block_rows; ++row) {
          sums[row][vector] = hn::MulAdd(hn::Set(tag, a(rows[row], k)), right, sums[row][vector]);
        }
      }
    }
    auto found = hn::Zero(tag);
    CUPOLA_UNROLL
    for (int row = 0; row < block_rows; ++row) {
      CUPOLA_UNROLL
      for (int vector = 0; vector < Vectors; ++vector) {
        const auto result = hn::Mul(hn::Set(tag, alpha), sums[row][vector]);
        found = hn::Or(found, hn::Mul(result, hn::Zero(tag)));
        hn::StoreU(result, tag, c.data + rows[row] * c.strides[0] + columns[vector]);
      }
    }
    poison = hn::Or(poison, found);
  }
  return poison;
}

template <class T>
HWY_INLINE View<T, 2> matrix_of(const View<T, 3>& stack, Index matrix) {
  return {stack.data + matrix * stack.strides[0],
          {stack.shape[1], stack.shape[2]},
          Extent{stack.strides[1], stack.strides[2]}};
}

/// c = alpha a b, where `b` and `c` have contiguous rows. Returns whether all of `c` is finite.
template <class R, int Lanes = HWY_MAX_BYTES / sizeof(R)>
bool multiply_real(View<const R, 3> a, View<const R, 3> b, View<R, 3> c, R alpha) {
  const hn::CappedTag<R, Lanes> tag;
  const auto lanes = static_cast<Index>(hn::Lanes(tag));
  const Index width = c.shape[2];
  if constexpr (Lanes > 1) {
    if (width < lanes) {
      return multiply_real<R, Lanes / 2>(a, b, c, alpha);
    }
  }
  auto poison = hn::Zero(tag);
  for (Index matrix = 0; matrix < c.shape[0]; ++matrix) {
    const auto left = matrix_of(a, matrix);
    const auto right = matrix_of(b, matrix);
    const auto result = matrix_of(c, matrix);
    Index column = 0;
    for (; column + lanes < width; column += 2 * lanes) {
      const Index pair[] = {column, lesser(column + lanes, width - lanes)};
      poison = multiply_columns(tag, left, right, result, alpha, pair, poison);
    }
    if (column < width) {
      const Index last[] = {width - lanes};
      poison = multiply_columns(tag, left, right, result, alpha, last, poison);
    }
  }
  return hn::AllTrue(tag, hn::Eq(poison, hn::Zero(tag)));
}

/// The same for any size.
template <class R>
bool multiply_any(exec::Cpu on, View<const R, 3> a, View<const R, 3> b, View<R, 3> c, R alpha) {
  constexpr Index cached_size = 64;  // Past this `b` leaves the L1 cache.
  if (b.shape[1] * b.shape[2] <= cached_size * cached_size && a.shape[1] <= 16 * cached_size) {
    return multiply_real(a, b, c, alpha);
  }
  bool finite = true;
  for (Index matrix = 0; matrix < c.shape[0]; ++matrix) {
    gemm<R>(on, alpha, matrix_of(a, matrix), matrix_of(b, matrix), 0, matrix_of(c, matrix));
    for (Index row = 0; row < c.shape[1]; ++row) {
      const R* cells = &c(matrix, row, 0);
      finite = finite && std::all_of(cells, cells + c.shape[2], is_finite<R>);
    }
  }
  return finite;
}

/// A stack with contiguous rows as real numbers: a complex row becomes one of twice the length.
template <class T>
auto as_real(View<T, 3> stack) {
  using R = std::conditional_t<std::is_const_v<T>, const Real<std::remove_const_t<T>>,
                               Real<std::remove_const_t<T>>>;
  constexpr Index parts = is_complex<std::remove_const_t<T>> ? 2 : 1;
  return View<R, 3>(
      reinterpret_cast<R*>(stack.data), {stack.shape[0], stack.shape[1], parts * stack.shape[2]},
      Extent{parts * stack.strides[0], parts * stack.strides[1], parts > 1 ? 1 : stack.strides[2]});
}

/// A contiguous stack in `room` with `Rows` rows for each of `source`'s, which `fill` writes.
template <int Rows, class T, class Fill>
HWY_INLINE View<const T, 3> rebuilt(Array<T>& room, View<const T, 3> source, Fill fill) {
  const Extent<3> shape{source.shape[0], Rows * source.shape[1], source.shape[2]};
  const bool shared = source.strides[0] == 0;
  const Index count = shared ? 1 : shape[0];
  room = Array<T>(count * shape[1] * shape[2]);
  T* const first = room.write().data;
  T* next = first;
  for (Index matrix = 0; matrix < count; ++matrix) {
    for (Index row = 0; row < source.shape[1]; ++row, next += Rows * shape[2]) {
      const T* cells = &source(matrix, row, 0);
      for (Index column = 0; column < shape[2]; ++column) {
        fill(next + column, cells[column * source.strides[2]]);
      }
    }
  }
  return {first, shape, Extent<3>{shared ? 0 : shape[1] * shape[2], shape[2], 1}};
}

template <class T>
View<const T, 3> with_contiguous_rows(Array<T>& room, View<const T, 3> source) {
  return rebuilt<1>(room, source, [](T* to, T cell) { *to = cell; });
}

/// Each row of `b`, and then that row times i, or times -i if `a` is conjugated.
template <class T>
View<const T, 3> with_turned_rows(Array<T>& room, View<const T, 3> b, bool conjugate_a,
                                  bool conjugate_b) {
  const Real<T> turn = conjugate_a ? -1 : 1;
  const Real<T> sign = conjugate_b ? -1 : 1;
  return rebuilt<2>(room, b, [=, columns = b.shape[2]](T* to, T cell) {
    to[0] = {cell.real, sign * cell.imag};
    to[columns] = {-turn * sign * cell.imag, turn * cell.real};
  });
}

/// Reduces any product to real ones with contiguous rows. A complex row of `a` is read as pairs, so
/// each row of `b` is followed by itself times i.
template <class T>
bool multiply_as(exec::Cpu on, const Product& product) {
  const View<const T, 3> a = product.a.view<T>();
  const View<const T, 3> b = product.b.view<T>();
  const View<T, 3> c = product.c.view<T>();
  const Scaling<T> scaling(product);
  const auto has_rows = [](const auto& view) { return view.shape[2] == 1 || view.strides[2] == 1; };

  Array<T> rooms[2];
  View<const T, 3> left = a;
  View<const T, 3> right = b;
  if constexpr (is_complex<T>) {
    if (!has_rows(a)) {
      left = with_contiguous_rows(rooms[0], a);
    }
    right = with_turned_rows(rooms[1], b, product.a.conjugate, product.b.conjugate);
  } else if (!has_rows(b)) {
    right = with_contiguous_rows(rooms[1], b);
  }

  if (has_rows(c) && !scaling.reads_c && product.alpha.imag() == 0) {
    return multiply_any(on, as_real(left), as_real(right), as_real(c),
                        static_cast<Real<T>>(product.alpha.real()));
  }
  Array<T, 3> sums(c.shape);
  multiply_any(on, as_real(left), as_real(right), as_real(sums.write()), Real<T>{1});
  bool finite = true;
  const T* sum = sums.read().data;
  for (Index matrix = 0; matrix < c.shape[0]; ++matrix) {
    for (Index row = 0; row < c.shape[1]; ++row) {
      for (Index column = 0; column < c.shape[2]; ++column) {
        T& cell = c(matrix, row, column);
        cell = scaling(*sum++, cell);
        finite &= is_finite(cell);
      }
    }
  }
  return finite;
}

bool multiply_slice(exec::Cpu on, const Product& product) {
  const bool single =
      product.c.type == dtype_of<float> || product.c.type == dtype_of<std::complex<float>>;
  if (product.c.type.kind == DType::Kind::complex) {
    return (single ? multiply_as<Complex<float>> : multiply_as<Complex<double>>)(on, product);
  }
  return (single ? multiply_as<float> : multiply_as<double>)(on, product);
}

}  // namespace cupola::linalg::matmul::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cupola::linalg::matmul {

HWY_EXPORT(multiply_slice);

bool multiply_tuned(exec::Cpu on, const Product& product) {
  constexpr Index task_bytes = 96 << 10;  // Its rebuilt operands stay in the L2 cache.
  const Extent<3> a = product.a.shape;
  const Index cells = a[1] * a[2] + (a[1] + a[2]) * product.b.shape[2];
  const Index each = divide_up(task_bytes, cells * product.c.type.bytes);
  std::atomic<bool> finite = true;
  on.context().parallel(divide_up(a[0], each), [&](Index task) {
    const Product part = product.slice(task * each, lesser(each, a[0] - task * each));
    if (!HWY_DYNAMIC_DISPATCH(multiply_slice)(on, part)) {
      finite = false;
    }
  });
  return finite || !product.check_finite;
}

}  // namespace cupola::linalg::matmul
#endif
