#pragma once

#include "cupola/exec/backend.hpp"

namespace cupola::linalg {

/// c = alpha a b + beta c, for float and double and any strides. With beta = 0, c is never read.
/// c must not overlap a or b. The bits do not depend on the number of threads, and it may be called
/// from within `Context::parallel`. Throws `InvalidInput` if the shapes do not match.
template <class T>
void gemm(exec::Cpu on, T alpha, View<const T, 2> a, View<const T, 2> b, T beta, View<T, 2> c);

}  // namespace cupola::linalg
