#pragma once

// For code that calls the CUDA runtime itself. It is inline because each program links its own
// copy of that runtime.

#include <cuda_runtime_api.h>

#include <string>

#include "cupola/core/error.hpp"
#include "cupola/core/queue.hpp"

namespace cupola {

/// Throws `DeviceError` unless `status` is success. `action` completes "CUDA failed to".
inline void check_cuda(cudaError_t status, const char* action) {
  if (status != cudaSuccess) {
    cudaGetLastError();  // Or the next launch would be blamed for it.
    throw DeviceError(std::string("CUDA failed to ") + action + ": " + cudaGetErrorString(status));
  }
}

inline cudaStream_t stream_of(const Queue& queue) {
  return static_cast<cudaStream_t>(queue.stream());
}

/// Makes a GPU current, and afterwards restores the one that the caller had.
class DeviceScope {
 public:
  explicit DeviceScope(Device device) : ordinal_(device.ordinal), before_(device.ordinal) {
    cudaGetDevice(&before_);
    if (before_ != ordinal_) {
      cudaSetDevice(ordinal_);  // A failure shows in the call that follows.
    }
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope() {
    if (before_ != ordinal_) {
      cudaSetDevice(before_);
    }
  }

 private:
  int ordinal_;
  int before_;
};

}  // namespace cupola
