#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "cupola/core/queue.hpp"
#include "cupola/core/tensor.hpp"

namespace cupola {

namespace detail {

class Storage;

/// A range of bytes that knows on which devices each part is valid. Copies share the bytes.
class Bytes {
 public:
  enum class Access { read, write, modify };

  Bytes() = default;
  Bytes(const std::vector<Index>& shape, Index element_bytes);

  void* access(Queue& queue, Access access) const;
  Bytes slice(Index first, Index count) const;
  void evict(Device device) const;
  bool is_valid_on(Device device) const;

  /// For reading where the bytes are already: on the host, unless only a GPU has them all.
  Tensor tensor(DType type, std::vector<Index> shape) const;
  Tensor tensor(DType type, std::vector<Index> shape, Queue& queue) const;

 private:
  std::shared_ptr<Storage> storage_;
  Index first_ = 0;
  Index count_ = 0;
};

}  // namespace detail

/// An `Array` whose type and rank are known only at run time.
class AnyArray {
 public:
  AnyArray() = default;
  AnyArray(DType type, std::vector<Index> shape, detail::Bytes bytes)
      : type_(type), shape_(std::move(shape)), bytes_(std::move(bytes)) {}

  /// A copy of `source`, made on `queue`'s device. A source on a GPU must be contiguous and on
  /// that device.
  static AnyArray copy_of(const Tensor& source, Queue& queue = host_queue());

  DType type() const { return type_; }
  const std::vector<Index>& shape() const { return shape_; }

  /// The elements on `queue`'s device, copied there if need be. The tensor keeps them alive.
  Tensor read(Queue& queue = host_queue()) const { return bytes_.tensor(type_, shape_, queue); }

  /// The elements wherever they are.
  operator Tensor() const { return bytes_.tensor(type_, shape_); }

 private:
  DType type_;
  std::vector<Index> shape_;
  detail::Bytes bytes_;
};

/// Contiguous elements that move between devices only when another one reads them. Copies of an
/// Array share its elements. A view of it is current until the next write from another device.
template <class T, int Rank = 1>
class Array {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Array() = default;

  /// Uninitialised. No memory is taken until a device uses it.
  explicit Array(Extent<Rank> shape) : shape_(shape), bytes_(lengths(), sizeof(T)) {}

  explicit Array(Index size)
    requires(Rank == 1)
      : Array(Extent<1>{size}) {}

  explicit Array(const std::vector<T>& values)
    requires(Rank == 1)
      : Array(static_cast<Index>(values.size())) {
    std::copy(values.begin(), values.end(), write().data);
  }

  Extent<Rank> shape() const { return shape_; }
  Index size() const { return shape_.size(); }

  View<const T, Rank> read(Queue& queue = host_queue()) const {
    return view(queue, detail::Bytes::Access::read);
  }

  /// For overwriting every element: the present values are not fetched.
  View<T, Rank> write(Queue& queue = host_queue()) {
    return view(queue, detail::Bytes::Access::write);
  }

  /// For reading and writing.
  View<T, Rank> modify(Queue& queue = host_queue()) {
    return view(queue, detail::Bytes::Access::modify);
  }

  /// `count` positions of the first axis. Using the slice moves only its own elements.
  Array slice(Index first, Index count) const {
    Array part = *this;
    part.shape_.along[0] = 1;
    const Index row_bytes = part.size() * static_cast<Index>(sizeof(T));
    part.shape_.along[0] = count;
    part.bytes_ = bytes_.slice(first * row_bytes, count * row_bytes);
    return part;
  }

  /// Frees a GPU's copy, first saving to the host what only that GPU holds.
  void evict(Device device) const { bytes_.evict(device); }

  bool is_valid_on(Device device) const { return bytes_.is_valid_on(device); }

  std::vector<T> to_vector() const {
    const T* first = read().data;
    return std::vector<T>(first, first + size());
  }

  operator AnyArray() const { return {dtype_of<T>, lengths(), bytes_}; }

  /// The elements wherever they are.
  operator Tensor() const { return bytes_.tensor(dtype_of<T>, lengths()); }

 private:
  std::vector<Index> lengths() const { return {shape_.along, shape_.along + Rank}; }

  View<T, Rank> view(Queue& queue, detail::Bytes::Access access) const {
    return {static_cast<T*>(bytes_.access(queue, access)), shape_, queue.device()};
  }

  Extent<Rank> shape_;
  detail::Bytes bytes_;
};

}  // namespace cupola
