#include "cupola/core/tensor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <functional>
#include <numeric>

namespace cupola {
namespace {

std::byte* copy_axis(const Tensor& source, int axis, const std::byte* from, std::byte* to) {
  const Index bytes = source.type.bytes;
  if (axis == source.rank()) {
    std::memcpy(to, from, bytes);
    return to + bytes;
  }
  if (axis + 1 == source.rank() && source.strides[axis] == 1) {
    std::memcpy(to, from, bytes * source.shape[axis]);
    return to + bytes * source.shape[axis];
  }
  for (Index position = 0; position < source.shape[axis]; ++position) {
    to = copy_axis(source, axis + 1, from + position * source.strides[axis] * bytes, to);
  }
  return to;
}

}  // namespace

std::string to_string(Device device) {
  return device.is_gpu() ? fmt::format("cuda:{}", device.ordinal) : "cpu";
}

std::string to_string(DType type) {
  const int bits = 8 * type.bytes;
  switch (type.kind) {
    case DType::Kind::signed_integer:
      return fmt::format("int{}", bits);
    case DType::Kind::unsigned_integer:
      return fmt::format("uint{}", bits);
    case DType::Kind::floating:
      return fmt::format("float{}", bits);
    case DType::Kind::brain_floating:
      return fmt::format("bfloat{}", bits);
    case DType::Kind::complex:
      return fmt::format("complex{}", bits);
    case DType::Kind::boolean:
      return "bool";
  }
  return fmt::format("{}-bit DLPack type {}", bits, static_cast<int>(type.kind));
}

Tensor::Tensor(const void* first, DType element, std::vector<Index> lengths, Device where,
               std::shared_ptr<const void> keeper)
    : data(first),
      type(element),
      shape(std::move(lengths)),
      strides(shape.size()),
      device(where),
      owner(std::move(keeper)) {
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), Index{1},
                      std::multiplies<>());
}

Index Tensor::size() const {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies<>());
}

bool Tensor::is_contiguous() const {
  Index stride = 1;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    if (shape[axis] > 1 && strides[axis] != stride) {
      return size() == 0;
    }
    stride *= shape[axis];
  }
  return true;
}

Tensor Tensor::slice(int axis, Index first, Index count) const {
  if (axis < 0 || axis >= rank() || first < 0 || count < 0 || count > shape[axis] - first) {
    throw InvalidInput(fmt::format("cannot take {} from position {} on axis {} of shape ({})",
                                   count, first, axis, fmt::join(shape, ", ")));
  }
  Tensor part = *this;
  part.shape[axis] = count;
  if (part.size() > 0) {
    part.data = static_cast<const std::byte*>(data) + first * strides[axis] * type.bytes;
  }
  return part;
}

void Tensor::require(DType wanted_type, int wanted_rank) const {
  if (type != wanted_type || rank() != wanted_rank) {
    throw InvalidInput(fmt::format("expected a {}-dimensional array of {}, not {} of shape ({})",
                                   wanted_rank, to_string(wanted_type), to_string(type),
                                   fmt::join(shape, ", ")));
  }
}

void copy_contiguous(const Tensor& source, void* destination) {
  if (source.device.is_gpu()) {
    throw InvalidInput(
        fmt::format("the array is on {}; copy it to the host first", to_string(source.device)));
  }
  if (source.size() > 0) {
    copy_axis(source, 0, static_cast<const std::byte*>(source.data),
              static_cast<std::byte*>(destination));
  }
}

}  // namespace cupola
