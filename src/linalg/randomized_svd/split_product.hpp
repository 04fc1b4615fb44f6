#pragma once

#include "cupola/exec/backend.hpp"

namespace cupola::linalg::svd {

/// Whether this GPU can run `split_product`, and tuned kernels are allowed.
bool has_split_product(exec::Gpu on);

/// y = a x, or with `adds` y += a x, on the tensor cores and as accurate as float32. `a` has
/// contiguous rows or columns and no magnitude above `largest`; x has none above 1.
void split_product(exec::Gpu on, View<const float, 2> a, double largest, View<const double, 2> x,
                   bool adds, View<double, 2> y);

}  // namespace cupola::linalg::svd
