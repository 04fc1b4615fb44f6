// Makes and uses the copy in half precision. In the conversion a thread takes eight neighbouring
// cells, and also finds the largest, which saves a pass over the matrix. Memory bounds it.

#include <cuda_fp16.h>

#include <cmath>

#include "cupola/exec/for_each.hpp"
#include "linalg/gemm/cuda.hpp"
#include "linalg/randomized_svd/half_copy.hpp"
#include "linalg/views.hpp"

namespace cupola::linalg::svd {
namespace {

/// The tensor cores need lines that start at a multiple of 16 bytes.
constexpr int group = 8;

/// Half precision holds up to twice 2 to this power.
constexpr int top_exponent = 15;

template <class T>
struct alignas(16) Group {
  T cells[group];
};

/// Pads each line of `halves` with zeros to whole groups.
template <class T>
__global__ void convert_kernel(View<const T, 2> lines, int exponent, View<Float16, 2> halves,
                               unsigned* largest_bits) {
  const Index groups = divide_up(lines.shape[1], group);
  const Index flat = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  const Index line = flat / groups;
  const Index first = (flat - line * groups) * group;
  unsigned largest = 0;
  if (line < lines.shape[0]) {
    const T* const source = lines.data + line * lines.strides[0] + first;
    Group<T> loaded;
    if (first + group <= lines.shape[1] && reinterpret_cast<std::uintptr_t>(source) % 16 == 0) {
      loaded = *reinterpret_cast<const Group<T>*>(source);
    } else {
#pragma unroll
      for (int i = 0; i < group; ++i) {
        loaded.cells[i] = first + i < lines.shape[1] ? source[i] : 0;
      }
    }
    Group<unsigned short> converted;
#pragma unroll
    for (int i = 0; i < group; ++i) {
      const auto cell = static_cast<float>(ldexp(loaded.cells[i], exponent));
      largest = max(largest, __float_as_uint(fabsf(cell)));
      converted.cells[i] = __half_as_ushort(__float2half(cell));
    }
    *reinterpret_cast<Group<unsigned short>*>(halves.data + line * halves.strides[0] + first) =
        converted;
  }
  if (largest_bits == nullptr) {
    return;
  }
#pragma unroll
  for (int reach = 16; reach > 0; reach /= 2) {
    largest = max(largest, __shfl_xor_sync(~0U, largest, reach));
  }
  if (threadIdx.x % 32 == 0 && largest > *largest_bits) {
    atomicMax(largest_bits, largest);
  }
}

template <class T>
void convert(exec::Gpu on, View<const T, 2> lines, int exponent, View<Float16, 2> halves,
             unsigned* largest_bits) {
  const Index threads = lines.shape[0] * divide_up(lines.shape[1], group);
  exec::detail::launch(on, convert_kernel<T>, {divide_up(threads, exec::detail::block_threads)},
                       lines, exponent, halves, largest_bits);
}

void widen(exec::Gpu on, View<const float, 2> source, double factor, View<double, 2> out) {
  exec::for_each(on, out.shape, [=] CUPOLA_FN(Index row, Index column) {
    out(row, column) = factor * source(row, column);
  });
}

}  // namespace

HalfCopy::HalfCopy(exec::Gpu on, Extent<2> shape, bool by_rows, double expected)
    : on_(on),
      exponent_(-std::ilogb(expected)),
      storage_({shape[by_rows ? 0 : 1], round_up(shape[by_rows ? 1 : 0], group)}),
      cells_(by_rows ? storage_.write(on) : storage_.write(on).transposed()),
      largest_bits_(1) {
  cells_.shape = shape;
  on.queue().clear(largest_bits_.write(on).data, sizeof(unsigned));
}

template <class T>
void HalfCopy::fill(View<const T, 2> panel, Index first) {
  const View<Float16, 2> rows = cells_.slice(first, panel.shape[0]);
  convert(on_, lies_by_rows(rows) ? panel : panel.transposed(), exponent_, lines_of(rows),
          largest_bits_.modify(on_).data);
}

double HalfCopy::largest() const {
  const double found = copy_bits<float>(largest_bits_.read()[0]);
  return std::isnan(found) ? HUGE_VAL : std::ldexp(found, -exponent_);
}

Array<double, 2> HalfCopy::multiply_twice(View<const double, 2> x, double scale) const {
  const auto [rows, columns] = cells_.shape.along;
  const Index width = round_up(x.shape[1], group);
  // The vectors are scaled so that no part of a sum can overflow: cuBLAS may keep parts in half
  // precision, and applies its own factor only to the whole.
  const double longest_row =
      std::sqrt(static_cast<double>(columns)) * std::ldexp(largest(), exponent_);
  const int stretch = top_exponent - (std::ilogb(longest_row) + 1);
  Array<Float16, 2> vectors({columns, width});
  convert(on_, x, stretch, vectors.write(on_), nullptr);

  Array<Float16, 2> images({rows, width});
  half_gemm(on_, cells_, vectors.read(on_), images.write(on_));
  Array<float, 2> sums({columns, width});
  half_gemm(on_, cells_.transposed(), images.read(on_), sums.write(on_));

  const int exponent = 2 * (std::ilogb(scale) - exponent_) - stretch;
  Array<double, 2> result(x.shape);
  widen(on_, sums.read(on_), std::ldexp(1, exponent), result.write(on_));
  return result;
}

template void HalfCopy::fill(View<const float, 2>, Index);
template void HalfCopy::fill(View<const double, 2>, Index);

}  // namespace cupola::linalg::svd
