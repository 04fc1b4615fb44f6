#pragma once

#include <type_traits>

#include "cupola/exec/for_each.hpp"

namespace cupola::exec {

/// What a stencil reads beyond the input.
enum class Edge {
  pad,     ///< A constant.
  wrap,    ///< The other side, as if the input were periodic.
  repeat,  ///< The nearest element.
};

/// The input as seen from one output position.
template <class T, int Rank>
struct Window {
  View<const T, Rank> input;
  Edge edge;
  T padding;
  Extent<Rank> position;
  bool inside;  ///< Whether everything within the radius is in the input.

  /// The element at these offsets from the position, which must be within the stencil's radius.
  template <class... Offsets>
    requires(sizeof...(Offsets) == Rank)
  CUPOLA_FN T operator()(Offsets... offsets) const {
    const Index along[Rank] = {static_cast<Index>(offsets)...};
    Index element = 0;
    CUPOLA_UNROLL
    for (int axis = 0; axis < Rank; ++axis) {
      const Index length = input.shape[axis];
      Index at = position[axis] + along[axis];
      if (!inside && (at < 0 || at >= length)) {
        if (edge == Edge::pad) {
          return padding;
        }
        at = edge == Edge::wrap ? (at % length + length) % length : at < 0 ? 0 : length - 1;
      }
      element += at * input.strides[axis];
    }
    return input.data[element];
  }
};

namespace detail {

/// Applies `body` over a box of the output whose corner is `window.position`.
template <bool Inside, class T, class Out, int Rank, class Body>
struct StencilBox {
  Window<T, Rank> window;
  View<Out, Rank> output;
  Body body;

  template <class... Indices>
  CUPOLA_FN void operator()(Indices... indices) const {
    const Index within[Rank] = {indices...};
    Window<T, Rank> here = window;
    here.inside = Inside;
    Index element = 0;
    CUPOLA_UNROLL
    for (int axis = 0; axis < Rank; ++axis) {
      here.position.along[axis] += within[axis];
      element += here.position[axis] * output.strides[axis];
    }
    output.data[element] = body(here);
  }
};

}  // namespace detail

/// Sets each element of `output` to `body(window)`, where `window` is a `const Window<T, Rank>&`
/// at that position and reaches `radius` along each axis. The two arrays must not overlap.
template <class In, class Out, int Rank, class Body>
void stencil(Backend on, View<In, Rank> input, View<Out, Rank> output,
             std::type_identity_t<Extent<Rank>> radius, Edge edge, Body body,
             std::remove_const_t<In> padding = {}) {
  using T = std::remove_const_t<In>;
  detail::require(input.shape == output.shape, "stencil", "an output of its input's shape");
  detail::require(input.size() == 0 || static_cast<const void*>(input.data) != output.data,
                  "stencil", "an output apart from its input");
  detail::require_on(on, "stencil", input, output);

  // The two slabs at the ends of each axis are peeled off in turn. What is left needs no checks.
  Window<T, Rank> window{input, edge, padding, {}, false};
  Extent<Rank> box = input.shape;
  for (int axis = 0; axis < Rank; ++axis) {
    detail::require(radius[axis] >= 0, "stencil", "a radius of 0 or more");
    const Index length = box[axis];
    const Index low = lesser(radius[axis], length);
    const Index high = lesser(radius[axis], length - low);
    for (const bool at_end : {false, true}) {
      window.position.along[axis] = at_end ? length - high : 0;
      box.along[axis] = at_end ? high : low;
      for_each(on, box, detail::StencilBox<false, T, Out, Rank, Body>{window, output, body});
    }
    window.position.along[axis] = low;
    box.along[axis] = length - low - high;
  }
  for_each(on, box, detail::StencilBox<true, T, Out, Rank, Body>{window, output, body});
}

}  // namespace cupola::exec
