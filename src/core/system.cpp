#include "cupola/core/system.hpp"

#include <sys/utsname.h>

#include <fstream>

namespace cupola {

std::string version() {
  return CUPOLA_VERSION;
}

std::string cpu_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) {
      return line.substr(colon + 2);
    }
  }
  utsname system{};  // ARM kernels list no model name.
  uname(&system);
  return system.machine;
}

}  // namespace cupola
