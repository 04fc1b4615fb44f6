#include "cupola/core/system.hpp"
#include "support/arrays.hpp"
#include "support/contexts.hpp"
#include "support/method.hpp"

namespace cupola::python {
namespace {

template <class Thrown>
void bind_error(nb::module_& module, const char* name, PyObject* base, const char* doc) {
  const nb::exception<Thrown> type(module, name, base);
  type.attr("__module__") = "cupola";
  type.attr("__doc__") = doc;
}

void bind_all(nb::module_& module) {
  // Other libraries keep arrays of ours until the process ends, which is no fault to report.
  nb::set_leak_warnings(false);
  bind_error<InvalidInput>(module, "InvalidInput", PyExc_ValueError,
                           "An argument, or the contents of a file, cannot be used.");
  bind_error<FileError>(module, "FileError", PyExc_OSError,
                        "A file cannot be opened, read or written.");
  bind_error<OutOfMemory>(module, "OutOfMemory", PyExc_MemoryError,
                          "An allocation failed or would pass memory_limit.");
  bind_error<DeviceError>(module, "DeviceError", PyExc_RuntimeError,
                          "A GPU or one of its libraries is absent or has failed.");
  bind_arrays(module);
  bind_methods(module);
  module.def("release_memory", release_memory,
             "Gives back the GPU memory that is kept between calls. Arrays stay valid.");
  module.attr("version") = version().c_str();
}

}  // namespace
}  // namespace cupola::python

NB_MODULE(_native, module) {
  cupola::python::bind_all(module);
}
