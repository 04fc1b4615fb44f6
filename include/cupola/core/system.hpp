#pragma once

#include <string>
#include <vector>

#include "cupola/core/portable.hpp"

namespace cupola {

/// Cupola's version, such as "0.1.0".
std::string version();

/// The CPU's model name.
std::string cpu_name();

struct GpuInfo {
  std::string name;
  int capability = 0;  ///< 90 for compute capability 9.0.
  int multiprocessors = 0;
  Index memory_bytes = 0;
  Index shared_bytes = 0;  ///< The most shared memory that a block can ask for.
};

struct CudaInfo {
  std::string toolkit;        ///< The CUDA version built with; empty in a build without CUDA.
  std::string driver;         ///< The newest CUDA version that the driver runs; empty if none.
  std::vector<GpuInfo> gpus;  ///< By ordinal.
  std::string problem;        ///< Why no GPU can be used, and the remedy; empty if one can.
};

/// Starts the CUDA driver on first call, but creates no CUDA context.
const CudaInfo& cuda_info();

}  // namespace cupola
