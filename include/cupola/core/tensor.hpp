#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "cupola/core/dtype.hpp"
#include "cupola/core/view.hpp"

namespace cupola {

/// A read-only `View` whose type and rank are known only at run time: an input as it comes.
/// A `View`, an `Array` and a `std::vector` all convert to it without a copy.
struct Tensor {
  const void* data = nullptr;
  DType type;
  std::vector<Index> shape;
  std::vector<Index> strides;  ///< In elements; any sign.
  Device device;
  std::shared_ptr<const void> owner;  ///< Keeps `data` alive, where it is set.

  Tensor() = default;

  /// Contiguous, with the last axis fastest.
  Tensor(const void* first, DType element, std::vector<Index> lengths, Device where = {},
         std::shared_ptr<const void> keeper = {});

  template <class T, int Rank>
  Tensor(const View<T, Rank>& view)
      : data(view.data),
        type(dtype_of<T>),
        shape(view.shape.along, view.shape.along + Rank),
        strides(view.strides.along, view.strides.along + Rank),
        device(view.device) {}

  template <class T>
  Tensor(const std::vector<T>& values)
      : Tensor(values.data(), dtype_of<T>, {static_cast<Index>(values.size())}) {}

  /// Takes the vector over.
  template <class T>
  Tensor(std::vector<T>&& values) {
    const auto kept = std::make_shared<const std::vector<T>>(std::move(values));
    *this = Tensor(*kept);
    owner = kept;
  }

  int rank() const { return static_cast<int>(shape.size()); }
  Index size() const;
  bool is_contiguous() const;

  /// `count` positions of `axis`, from `first`.
  Tensor slice(int axis, Index first, Index count) const;

  /// Throws unless it holds `T` and has that rank.
  template <class T, int Rank = 1>
  View<const T, Rank> view() const {
    require(dtype_of<T>, Rank);
    View<const T, Rank> typed(static_cast<const T*>(data), {}, device);
    for (int axis = 0; axis < Rank; ++axis) {
      typed.shape.along[axis] = shape[axis];
      typed.strides.along[axis] = strides[axis];
    }
    return typed;
  }

 private:
  void require(DType wanted_type, int wanted_rank) const;
};

/// A tensor that a method may write: its `out`.
struct Output {
  Tensor tensor;

  explicit Output(Tensor writable) : tensor(std::move(writable)) {}

  template <class T, int Rank>
    requires(!std::is_const_v<T>)
  Output(const View<T, Rank>& view) : tensor(view) {}
};

/// Writes a host tensor's elements to `destination`, with the last axis fastest.
void copy_contiguous(const Tensor& source, void* destination);

}  // namespace cupola
