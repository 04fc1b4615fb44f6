// The loops on rows of small matrices. Registers hold a strip of the vectors while the rows pass.
// The rows are in the cache, so loads and stores bound them.

// Arrays of SVE's vectors are not allowed.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/randomized_svd/simd.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "linalg/randomized_svd/row_loops.hpp"

HWY_BEFORE_NAMESPACE();
namespace cupola::linalg::svd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<double, row_multiple> tag;
constexpr Index lanes = hn::MaxLanes(tag);
constexpr int strip_vectors = 4;
using Vector = hn::Vec<decltype(tag)>;

/// Does the strips of `Vectors` that fit from `column` on, and leaves the rest to narrower ones.
template <int Vectors>
void combine_from(Index column, View<const double, 2> rows, const double* weights, double* sum) {
  for (; column + (Vectors - 1) * lanes < rows.shape[1]; column += Vectors * lanes) {
    Vector sums[Vectors];
    CUPOLA_UNROLL
    for (Vector& part : sums) {
      part = hn::Zero(tag);
    }
    for (Index row = 0; row < rows.shape[0]; ++row) {
      const double* const cells = rows.data + row * rows.strides[0] + column;
      CUPOLA_UNROLL
      for (int i = 0; i < Vectors; ++i) {
        sums[i] = hn::MulAdd(hn::Set(tag, weights[row]), hn::Load(tag, cells + i * lanes), sums[i]);
      }
    }
    CUPOLA_UNROLL
    for (int i = 0; i < Vectors; ++i) {
      hn::StoreU(sums[i], tag, sum + column + i * lanes);
    }
  }
  if constexpr (Vectors > 1) {
    combine_from<Vectors - 1>(column, rows, weights, sum);
  }
}

void combine(View<const double, 2> rows, const double* weights, double* sum) {
  combine_from<strip_vectors>(0, rows, weights, sum);
}

void subtract(View<double, 2> rows, Outer first, Outer second) {
  for (Index row = 0; row < rows.shape[0]; ++row) {
    double* const cells = rows.data + row * rows.strides[0];
    const Vector a = hn::Set(tag, first.column[row]);
    const Vector b = hn::Set(tag, second.column[row]);
    for (Index i = 0; i < rows.shape[1]; i += lanes) {
      const Vector part = hn::NegMulAdd(a, hn::LoadU(tag, first.row + i), hn::Load(tag, cells + i));
      hn::Store(hn::NegMulAdd(b, hn::LoadU(tag, second.row + i), part), tag, cells + i);
    }
  }
}

/// A strip stays in the L1 cache through all the sweeps.
template <int Vectors>
void rotate_from(Index column, View<double, 2> rows, const Sweeps& sweeps) {
  for (; column + (Vectors - 1) * lanes < rows.shape[1]; column += Vectors * lanes) {
    const Rotation* rotation = sweeps.rotations.data();
    for (const auto [first_row, last_row] : sweeps.runs) {
      double* cells = rows.data + first_row * rows.strides[0] + column;
      Vector carried[Vectors];
      CUPOLA_UNROLL
      for (int i = 0; i < Vectors; ++i) {
        carried[i] = hn::Load(tag, cells + i * lanes);
      }
      for (Index row = first_row; row < last_row; ++row, ++rotation, cells += rows.strides[0]) {
        const Vector cosine = hn::Set(tag, rotation->cosine);
        const Vector sine = hn::Set(tag, rotation->sine);
        CUPOLA_UNROLL
        for (int i = 0; i < Vectors; ++i) {
          const Vector next = hn::Load(tag, cells + rows.strides[0] + i * lanes);
          hn::Store(hn::MulAdd(cosine, carried[i], hn::Mul(sine, next)), tag, cells + i * lanes);
          carried[i] = hn::NegMulAdd(sine, carried[i], hn::Mul(cosine, next));
        }
      }
      CUPOLA_UNROLL
      for (int i = 0; i < Vectors; ++i) {
        hn::Store(carried[i], tag, cells + i * lanes);
      }
    }
  }
  if constexpr (Vectors > 1) {
    rotate_from<Vectors - 1>(column, rows, sweeps);
  }
}

void rotate(View<double, 2> rows, const Sweeps& sweeps) {
  rotate_from<strip_vectors>(0, rows, sweeps);
}

RowLoops loops() {
  return {combine, subtract, rotate};
}

}  // namespace cupola::linalg::svd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cupola::linalg::svd {

HWY_EXPORT(loops);

RowLoops row_loops() {
  return HWY_DYNAMIC_DISPATCH(loops)();
}

}  // namespace cupola::linalg::svd
#endif
