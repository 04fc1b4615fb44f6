#pragma once

#include "cupola/core/view.hpp"

namespace cupola::linalg::detail {

/// c = alpha a b + beta c on the calling thread, for a c that fits the L2 cache.
template <class T>
struct BlockProduct {
  T alpha;
  View<const T, 2> a;
  View<const T, 2> b;
  T beta;
  View<T, 2> c;
};

void multiply_block(const BlockProduct<float>& product);
void multiply_block(const BlockProduct<double>& product);

}  // namespace cupola::linalg::detail
