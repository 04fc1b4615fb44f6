#include <cmath>
#include <cstdlib>

#include "cupola/exec/for_each.hpp"
#include "cupola/exec/reduce.hpp"
#include "linalg/convert.hpp"

namespace cupola::linalg {
namespace {

template <class T>
View<const T, 2> cells_of(const Tensor& tensor) {
  return {static_cast<const T*>(tensor.data),
          {tensor.shape[0], tensor.shape[1]},
          Extent{tensor.strides[0], tensor.strides[1]},
          tensor.device};
}

template <class From, class To>
void copy_as(exec::Backend on, View<const From, 2> from, View<const To, 2> destination) {
  using Widened = std::conditional_t<std::is_class_v<From>, float, To>;
  View<To, 2> to(const_cast<To*>(destination.data), destination.shape, destination.strides);
  if (to.strides[0] < to.strides[1] || to.shape[1] == 1) {
    from = from.transposed();
    to = to.transposed();
  }
  exec::for_each(on, to.shape,
                 [=] CUPOLA_FN(Index i, Index j) { to(i, j) = static_cast<Widened>(from(i, j)); });
}

template <class T>
Index find_not_finite(exec::Backend on, View<const T, 2> cells) {
  const Index size = cells.size();
  const Index columns = cells.shape[1];
  return exec::reduce(
      on, size, size,
      [=] CUPOLA_FN(Index i) {
        return fabs(static_cast<double>(cells(i / columns, i % columns))) < HUGE_VAL ? size : i;
      },
      exec::Least{});
}

}  // namespace

template <class On>
void Convert<On>::copy(On on, const Tensor& source, const Tensor& destination) {
  visit_real(source.type, [&]<class From>(From) {
    visit_dtype<float, double>(destination.type, [&]<class To>(To) {
      copy_as(on, cells_of<From>(source), cells_of<To>(destination));
    });
  });
}

template <class On>
Index Convert<On>::first_not_finite(On on, const Tensor& matrix) {
  Index found = 0;
  visit_dtype<float, double>(matrix.type,
                             [&]<class T>(T) { found = find_not_finite(on, cells_of<T>(matrix)); });
  return found;
}

template struct Convert<exec::Backend>;

}  // namespace cupola::linalg
