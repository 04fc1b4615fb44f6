#pragma once

#include <string>

namespace cupola {

/// The CPU, or one CUDA device.
struct Device {
  int ordinal = -1;  ///< CUDA's number for a GPU; -1 for the CPU.

  static constexpr Device cpu() { return {}; }
  static constexpr Device cuda(int ordinal = 0) { return {ordinal}; }

  constexpr bool is_gpu() const { return ordinal >= 0; }
  friend constexpr bool operator==(Device, Device) = default;
};

/// "cpu" or "cuda:N".
std::string to_string(Device device);

}  // namespace cupola
