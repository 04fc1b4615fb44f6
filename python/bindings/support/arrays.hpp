#pragma once

// Arrays between Python and C++, without copies. Python's `cupola.Array` is a contiguous `Tensor`.

#include <nanobind/nanobind.h>

#include "cupola/core/array.hpp"
#include "cupola/core/context.hpp"

namespace cupola::python {

namespace nb = nanobind;

/// Looks at any array of numbers. The work that its library has queued on a GPU comes before
/// whatever `context` queues next. `name` is the argument's, for errors.
Tensor read_tensor(nb::handle value, const char* name, Context& context);

/// The same for an array that will be written, and so must not be a copy.
Output read_output(nb::handle value, const char* name, Context& context);

/// Hands arrays back on the device and in the library of a call's first input.
class Destination {
 public:
  Destination(nb::handle input, Context& context);

  nb::object operator()(const AnyArray& array) const;

 private:
  nb::handle input_;
  Queue* queue_;
};

/// Adds `Array` and `asarray`.
void bind_arrays(nb::module_& module);

}  // namespace cupola::python
