#pragma once

#include <type_traits>

#include "cupola/core/device.hpp"
#include "cupola/core/portable.hpp"

namespace cupola {

/// The length along each axis, slowest first.
template <int Rank>
struct Extent {
  Index along[Rank] = {};

  CUPOLA_FN constexpr Index operator[](int axis) const { return along[axis]; }

  CUPOLA_FN constexpr Index size() const {
    Index product = 1;
    for (const Index length : along) {
      product *= length;
    }
    return product;
  }

  friend constexpr bool operator==(const Extent&, const Extent&) = default;
};

template <class... Lengths>
Extent(Lengths...) -> Extent<sizeof...(Lengths)>;

/// A typed, strided look at memory that something else owns. Kernels capture it by value.
template <class T, int Rank = 1>
struct View {
  T* data = nullptr;
  Extent<Rank> shape;
  Extent<Rank> strides;  ///< In elements; any sign.
  Device device;

  View() = default;

  /// Contiguous, with the last axis fastest.
  CUPOLA_FN View(T* first, Extent<Rank> lengths, Device where = {})
      : data(first), shape(lengths), device(where) {
    Index stride = 1;
    for (int axis = Rank - 1; axis >= 0; --axis) {
      strides.along[axis] = stride;
      stride *= shape[axis];
    }
  }

  CUPOLA_FN View(T* first, Extent<Rank> lengths, Extent<Rank> steps, Device where = {})
      : data(first), shape(lengths), strides(steps), device(where) {}

  template <class Mutable>
    requires std::is_same_v<const Mutable, T>
  CUPOLA_FN View(const View<Mutable, Rank>& other)
      : View(other.data, other.shape, other.strides, other.device) {}

  CUPOLA_FN Index size() const { return shape.size(); }

  template <class... Indices>
    requires(sizeof...(Indices) == Rank)
  CUPOLA_FN T& operator()(Indices... indices) const {
    Index offset = 0;
    int axis = 0;
    ((offset += static_cast<Index>(indices) * strides[axis++]), ...);
    return data[offset];
  }

  CUPOLA_FN T& operator[](Index index) const
    requires(Rank == 1)
  {
    return data[index * strides[0]];
  }

  /// `count` positions of the first axis, from `first`.
  CUPOLA_FN View slice(Index first, Index count) const {
    View part = *this;
    part.data += first * strides[0];
    part.shape.along[0] = count;
    return part;
  }

  CUPOLA_FN View transposed() const
    requires(Rank == 2)
  {
    return {data, {shape[1], shape[0]}, Extent<2>{strides[1], strides[0]}, device};
  }

  CUPOLA_FN bool is_contiguous() const {
    Index stride = 1;
    for (int axis = Rank - 1; axis >= 0; --axis) {
      if (shape[axis] > 1 && strides[axis] != stride) {
        return false;
      }
      stride *= shape[axis];
    }
    return true;
  }
};

}  // namespace cupola
