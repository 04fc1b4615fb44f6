#include "cupola/exec/backend.hpp"

#include <fmt/format.h>

namespace cupola::exec::detail {

void require(bool condition, const char* skeleton, const char* requirement) {
  if (!condition) {
    throw InvalidInput(fmt::format("{} needs {}", skeleton, requirement));
  }
}

void require_device(const Processor& on, Device device, const char* skeleton) {
  if (device != on.device()) {
    throw InvalidInput(
        fmt::format("{} runs on {} but was given a view of {}; take it with read(on) or write(on)",
                    skeleton, to_string(on.device()), to_string(device)));
  }
}

}  // namespace cupola::exec::detail
