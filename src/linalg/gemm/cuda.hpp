#pragma once

#include "cupola/core/dtype.hpp"
#include "cupola/exec/backend.hpp"

namespace cupola::linalg {

/// `gemm` by cuBLAS, for matrices with contiguous rows or columns, and c by rows.
template <class T>
void gemm(exec::Gpu on, T alpha, View<const T, 2> a, View<const T, 2> b, T beta, View<T, 2> c);

/// c = a b on the tensor cores. `T` is float or `Float16`.
template <class T>
void half_gemm(exec::Gpu on, View<const Float16, 2> a, View<const Float16, 2> b, View<T, 2> c);

}  // namespace cupola::linalg
