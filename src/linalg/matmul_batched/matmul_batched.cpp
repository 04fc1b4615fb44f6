#include "cupola/linalg/matmul_batched.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

#include "linalg/matmul_batched/product.hpp"

namespace cupola::linalg {
namespace {

using namespace matmul;
using Shape = std::vector<Index>;

bool is_complex_type(DType type) {
  return type.kind == DType::Kind::complex;
}

/// `tensor` with the operation's transpose done.
Tensor operand(Tensor tensor, Op op, const char* name) {
  if (tensor.rank() < 2) {
    throw InvalidInput(
        fmt::format("{} must hold matrices on its last two axes, but its shape is ({})", name,
                    fmt::join(tensor.shape, ", ")));
  }
  if (is_complex_type(tensor.type)) {
    visit_scalar(tensor.type, [](auto) {});
  } else {
    visit_real(tensor.type, [](auto) {});
  }
  if (op != Op::n) {
    std::swap(tensor.shape.end()[-1], tensor.shape.end()[-2]);
    std::swap(tensor.strides.end()[-1], tensor.strides.end()[-2]);
  }
  return tensor;
}

Shape product_shape(const Tensor& a, const Tensor& b) {
  const auto refuse = [&](const char* why) {
    throw InvalidInput(fmt::format("op(a) has the shape ({}) and op(b) ({}), but {}",
                                   fmt::join(a.shape, ", "), fmt::join(b.shape, ", "), why));
  };
  if (a.shape.end()[-1] != b.shape.end()[-2]) {
    refuse("a must have as many columns as b has rows");
  }
  Shape shape(std::max(a.rank(), b.rank()), 1);
  for (const Tensor* tensor : {&a, &b}) {
    for (int back = 3; back <= tensor->rank(); ++back) {
      const Index length = tensor->shape.end()[-back];
      Index& common = shape.end()[-back];
      if (length != 1 && common != 1 && length != common) {
        refuse("their batch axes must be equal or of length 1");
      }
      common = length == 1 ? common : length;
    }
  }
  shape.end()[-2] = a.shape.end()[-2];
  shape.end()[-1] = b.shape.end()[-1];
  if (std::max({shape.end()[-2], shape.end()[-1], a.shape.back()}) > INT32_MAX) {
    refuse("a matrix may have at most 2^31 - 1 rows and columns");
  }
  return shape;
}

DType product_type(DType a, DType b, const MatmulOptions& options) {
  const auto is_single = [](DType type) {
    return type == dtype_of<float> || type == dtype_of<std::complex<float>> ||
           type == dtype_of<Float16> || type == dtype_of<BFloat16>;
  };
  const bool single = is_single(a) && is_single(b);
  if (is_complex_type(a) || is_complex_type(b) || options.alpha.imag() != 0) {
    return single ? dtype_of<std::complex<float>> : dtype_of<std::complex<double>>;
  }
  return single ? dtype_of<float> : dtype_of<double>;
}

/// Whether no two cells share an address, as far as sorting the axes by stride can show.
bool has_distinct_cells(const Tensor& tensor) {
  std::vector<std::pair<Index, Index>> axes(tensor.rank());
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    axes[axis] = {std::abs(tensor.strides[axis]), tensor.shape[axis]};
  }
  std::ranges::sort(axes);
  Index reach = 0;
  return std::ranges::all_of(axes, [&](const auto& axis) {
    const auto [stride, length] = axis;
    return length <= 1 || stride > std::exchange(reach, reach + stride * (length - 1));
  });
}

void check_output(const Tensor& a, const Tensor& b, const Tensor& out,
                  const MatmulOptions& options) {
  if (const Shape shape = product_shape(a, b); out.shape != shape) {
    throw InvalidInput(fmt::format("out must have the shape ({}), not ({})", fmt::join(shape, ", "),
                                   fmt::join(out.shape, ", ")));
  }
  const bool complex =
      is_complex_type(product_type(a.type, b.type, options)) || options.beta.imag() != 0;
  const bool real = out.type == dtype_of<float> || out.type == dtype_of<double>;
  if (!is_complex_type(out.type) && (complex || !real)) {
    throw InvalidInput(fmt::format("out must be {}, not {}",
                                   complex ? "complex64 or complex128" : "float32 or float64",
                                   to_string(out.type)));
  }
  if (out.size() > 0 && !has_distinct_cells(out)) {
    throw InvalidInput("the cells of out overlap each other; give it memory of its own");
  }
}

bool overlap(const Tensor& first, const Tensor& second) {
  const auto bounds = [](const Tensor& tensor) {
    const auto start = reinterpret_cast<std::intptr_t>(tensor.data);
    std::pair<Index, Index> range{start, start + tensor.type.bytes};
    for (int axis = 0; axis < tensor.rank(); ++axis) {
      const Index reach = (tensor.shape[axis] - 1) * tensor.strides[axis] * tensor.type.bytes;
      (reach < 0 ? range.first : range.second) += reach;
    }
    return range;
  };
  return first.device == second.device && first.size() > 0 &&
         bounds(first).first < bounds(second).second && bounds(second).first < bounds(first).second;
}

/// Calls `use` with a stack of each tensor, until it returns false or the batch axes of the last
/// are covered. Axes are joined where they can be, and the longest is the stacks' own.
template <std::size_t Count, class Use>
bool for_each_stack(const std::array<const Tensor*, Count>& tensors, const Use& use) {
  struct Axis {
    Index length = 1;
    std::array<Index, Count> strides = {};
  };
  const Tensor& result = *tensors.back();
  std::vector<Axis> axes(1);
  for (int back = 3; back <= result.rank(); ++back) {
    Axis axis{result.shape.end()[-back]};
    bool joins = true;
    for (std::size_t i = 0; i < Count; ++i) {
      const bool broadcast = back > tensors[i]->rank() || tensors[i]->shape.end()[-back] == 1;
      axis.strides[i] = broadcast ? 0 : tensors[i]->strides.end()[-back];
      joins = joins && axis.strides[i] == axes.back().strides[i] * axes.back().length;
    }
    if (joins || axis.length == 1) {
      axes.back().length *= axis.length;
    } else {
      axes.push_back(axis);
    }
  }
  std::ranges::stable_sort(axes, std::greater<>(), &Axis::length);

  const Index matrices = result.size() / (result.shape.end()[-2] * result.shape.end()[-1]);
  for (Index outer = 0; outer < matrices / axes.front().length; ++outer) {
    std::array<Stack, Count> stacks;
    for (std::size_t i = 0; i < Count; ++i) {
      const Tensor& tensor = *tensors[i];
      Index offset = 0;
      Index left = outer;
      for (auto axis = axes.begin() + 1; axis != axes.end(); left /= axis++->length) {
        offset += left % axis->length * axis->strides[i];
      }
      stacks[i] = {
          static_cast<std::byte*>(const_cast<void*>(tensor.data)) + offset * tensor.type.bytes,
          tensor.type,
          {axes.front().length, tensor.shape.end()[-2], tensor.shape.end()[-1]},
          {axes.front().strides[i], tensor.strides.end()[-2], tensor.strides.end()[-1]},
          tensor.device};
    }
    if (!use(stacks)) {
      return false;
    }
  }
  return true;
}

/// A contiguous copy in that type, on the same device.
Tensor copy_of(Context& context, const Tensor& source, DType type) {
  const auto memory = context.queue(source.device).allocate(source.size() * type.bytes);
  Tensor copy(memory.get(), type, source.shape, source.device, memory);
  for_each_stack<2>({&source, &copy}, [&](const std::array<Stack, 2>& stacks) {
    exec::dispatch(context, source.device,
                   [&]<class On>(On on) { Portable<On>::copy(on, stacks[0], stacks[1]); });
    return true;
  });
  return copy;
}

[[noreturn]] void refuse_not_finite(Context& context, const Tensor& a, const Tensor& b) {
  const auto is_finite = [&](const std::array<Stack, 1>& stacks) {
    return exec::dispatch(context, stacks[0].device, [&]<class On>(On on) {
      return Portable<On>::first_not_finite(on, stacks[0]) == stacks[0].shape.size();
    });
  };
  for (const auto& [tensor, name] : {std::pair{&a, "a"}, std::pair{&b, "b"}}) {
    if (tensor->size() > 0 && !for_each_stack<1>({tensor}, is_finite)) {
      throw InvalidInput(
          fmt::format("{} has NaN or infinity; remove it, or turn check_finite off", name));
    }
  }
  throw InvalidInput(
      "a product overflows, or alpha, beta or out has NaN or infinity; scale them, or turn "
      "check_finite off");
}

Device choose_device(const Context& context, const Tensor& a, const Tensor& b, const Shape& shape,
                     Device out) {
  constexpr double core_bytes_per_second = 10e9;
  constexpr double core_flops = 40e9;
  constexpr double gpu_flops = 10e12;
  const Index cells = Tensor(nullptr, a.type, shape).size();
  const double flops = 2 * static_cast<double>(cells) * static_cast<double>(a.shape.back());
  const Index bytes = (a.size() + b.size() + cells) * a.type.bytes;
  const Device input = out.is_gpu() ? out : a.device.is_gpu() ? a.device : b.device;
  // A result on the host is also copied once more.
  return context.choose({static_cast<double>(bytes) / core_bytes_per_second + flops / core_flops,
                         1e-4 + flops / gpu_flops, 2 * bytes, input});
}

/// `a` and `b` are transposed already, and apart from `out`.
void multiply_all(Context& context, Device device, const Tensor& a, const Tensor& b,
                  const Tensor& out, const MatmulOptions& options) {
  const bool finite = for_each_stack<3>({&a, &b, &out}, [&](std::array<Stack, 3> stacks) {
    stacks[0].conjugate = options.op_a == Op::c && is_complex_type(a.type);
    stacks[1].conjugate = options.op_b == Op::c && is_complex_type(b.type);
    return multiply(
        context, device,
        {stacks[0], stacks[1], stacks[2], options.alpha, options.beta, options.check_finite});
  });
  if (!finite) {
    refuse_not_finite(context, a, b);
  }
}

}  // namespace

AnyArray matmul_batched(Context& context, const Tensor& a, const Tensor& b,
                        const MatmulOptions& options) {
  if (options.beta != 0.0) {
    throw InvalidInput("beta scales the values of out; give out, or leave beta at 0");
  }
  const Tensor left = operand(a, options.op_a, "a");
  const Tensor right = operand(b, options.op_b, "b");
  const Shape shape = product_shape(left, right);
  const DType type = product_type(a.type, b.type, options);
  const Device device = choose_device(context, left, right, shape, Device::cpu());

  // Products of host data stream back to the host, so they need not fit the GPU.
  const Device home = a.device.is_gpu() || b.device.is_gpu() ? device : Device::cpu();
  const detail::Bytes bytes(shape, type.bytes);
  const Tensor out(bytes.access(context.queue(home), detail::Bytes::Access::write), type, shape,
                   home);
  if (out.size() > 0) {
    multiply_all(context, device, left, right, out, options);
  }
  return {type, shape, bytes};
}

void matmul_batched(Context& context, const Tensor& a, const Tensor& b, const Output& out,
                    const MatmulOptions& options) {
  const Tensor& c = out.tensor;
  Tensor left = operand(a, options.op_a, "a");
  Tensor right = operand(b, options.op_b, "b");
  check_output(left, right, c, options);
  if (c.size() == 0) {
    return;
  }
  for (Tensor* input : {&left, &right}) {
    if (overlap(*input, c)) {
      *input = copy_of(context, *input, c.type);
    }
  }
  multiply_all(context, choose_device(context, left, right, c.shape, c.device), left, right, c,
               options);
}

}  // namespace cupola::linalg
