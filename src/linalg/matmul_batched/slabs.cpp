// Brings operands to the type, device and layout that a kernel needs, a slab of the batch at a
// time.

#include <algorithm>
#include <utility>

#include "cupola/core/tuning.hpp"
#include "linalg/matmul_batched/product.hpp"

namespace cupola::linalg::matmul {
namespace {

constexpr Index most_slab_bytes = Index{256} << 20;

/// A contiguous copy of a stack, which follows it from device to device.
class Copy {
 public:
  /// A matrix that the whole batch shares is held once.
  Copy(const Stack& source, DType type)
      : source_(source),
        type_(type),
        shape_{source.strides[0] == 0 ? 1 : source.shape[0], source.shape[1], source.shape[2]},
        bytes_(shape_.size() * type.bytes) {}

  Stack fill(Context& context, Queue& queue) {
    const Stack same = in(source_.data, source_.device);
    if (source_.device != queue.device() && !source_.device.is_gpu() && source_.type == type_ &&
        !source_.conjugate && source_.strides == same.strides) {
      queue.upload(bytes_.write(queue).data, source_.data, bytes_.size());
    } else {
      Stack copy = leave_empty(context.queue(source_.device));
      copy.shape = shape_;
      exec::dispatch(context, source_.device,
                     [&]<class On>(On on) { Portable<On>::copy(on, source_, copy); });
    }
    return in(bytes_.modify(queue).data, queue.device());
  }

  Stack leave_empty(Queue& queue) { return in(bytes_.write(queue).data, queue.device()); }

  void write_back(Context& context) {
    const Stack copy = in(bytes_.modify(context.queue(source_.device)).data, source_.device);
    exec::dispatch(context, source_.device,
                   [&]<class On>(On on) { Portable<On>::copy(on, copy, source_); });
  }

 private:
  Stack in(std::byte* data, Device device) const {
    const Index matrix = source_.strides[0] == 0 ? 0 : shape_[1] * shape_[2];
    return {data, type_, source_.shape, {matrix, shape_[2], 1}, device};
  }

  Stack source_;
  DType type_;
  Extent<3> shape_;
  Array<std::byte> bytes_;
};

template <class On>
bool multiply_in_place(On on, const Product& product) {
  if (portable_only() || product.a.shape[2] == 0) {
    Portable<On>::multiply(on, product);
  } else if (!On::is_gpu || product.is_small()) {
    return multiply_tuned(on, product);
  } else if constexpr (On::is_gpu) {
    multiply_with_cublas(on, product);
  }
  return !product.check_finite ||
         Portable<On>::first_not_finite(on, product.c) == product.c.shape.size();
}

template <class On>
bool multiply_on(On on, const Product& product) {
  Context& context = on.context();
  const DType type = product.c.type;
  const bool for_cublas = On::is_gpu && !product.is_small();
  const auto is_ready = [&](const Stack& stack) {
    return stack.type == type && stack.device == on.device() &&

           (!On::is_gpu || (for_cublas ? suits_cublas(stack) : suits_groups(stack)));
  };
  const bool c_is_ready = is_ready(product.c) && (!for_cublas || product.c.is_by_rows());

  // Even with nothing to copy, cuBLAS counts its batch in 32 bits.
  const Index count = product.c.shape[0];
  Index slab = INT32_MAX;
  if (!is_ready(product.a) || !is_ready(product.b) || !c_is_ready) {
    const Extent<3> a = product.a.shape;
    const Index columns = product.b.shape[2];
    const Index each = (a[1] * a[2] + (a[1] + a[2]) * columns) * type.bytes;
    slab = std::max<Index>(std::min(most_slab_bytes, on.queue().available() / 2) / each, 1);
  }
  bool finite = true;
  for (Index first = 0; first < count && finite; first += slab) {
    Product part = product.slice(first, std::min(slab, count - first));
    Copy a(part.a, type);
    Copy b(part.b, type);
    Copy c(part.c, type);
    part.a = is_ready(part.a) ? part.a : a.fill(context, on);
    part.b = is_ready(part.b) ? part.b : b.fill(context, on);
    if (!c_is_ready) {
      part.c = part.beta == 0.0 ? c.leave_empty(on) : c.fill(context, on);
    }
    finite = multiply_in_place(on, part);
    if (!c_is_ready) {
      c.write_back(context);
    }
  }
  return finite;
}

}  // namespace

bool multiply(Context& context, Device device, Product product) {
  // The kernels write along rows, so a result by columns is found as c^T = b^T a^T.
  if (!product.c.is_by_rows() && product.c.transposed().is_by_rows()) {
    product.c = product.c.transposed();
    product.a = std::exchange(product.b, product.a.transposed()).transposed();
  }
  return exec::dispatch(context, device, [&](auto on) { return multiply_on(on, product); });
}

}  // namespace cupola::linalg::matmul
