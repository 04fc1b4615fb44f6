#include <nanobind/nanobind.h>

#include "cupola/core/system.hpp"

NB_MODULE(_native, module) {
  module.attr("version") = cupola::version().c_str();
}
