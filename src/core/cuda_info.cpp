#include <fmt/format.h>

#include "cupola/core/cuda_call.hpp"
#include "cupola/core/system.hpp"

namespace cupola {
namespace {

constexpr int oldest_capability = 75;

std::string version_text(int number) {
  return fmt::format("{}.{}", number / 1000, number % 1000 / 10);
}

GpuInfo describe_gpu(int ordinal) {
  cudaDeviceProp properties{};
  check_cuda(cudaGetDeviceProperties(&properties, ordinal), "describe a GPU");
  return {properties.name, 10 * properties.major + properties.minor, properties.multiProcessorCount,
          static_cast<Index>(properties.totalGlobalMem),
          static_cast<Index>(properties.sharedMemPerBlockOptin)};
}

CudaInfo ask_driver() {
  CudaInfo info;
  info.toolkit = version_text(CUDART_VERSION);
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    info.problem = "no NVIDIA driver is installed; install one, or use device 'cpu'";
    return info;
  }
  info.driver = version_text(driver);
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    info.problem = fmt::format("the driver runs CUDA {} but this build needs {}; update the driver",
                               info.driver, info.toolkit);
  } else if (status != cudaSuccess) {
    info.problem =
        fmt::format("{}; check nvidia-smi and CUDA_VISIBLE_DEVICES", cudaGetErrorString(status));
  }
  cudaGetLastError();
  for (int ordinal = 0; info.problem.empty() && ordinal < count; ++ordinal) {
    info.gpus.push_back(describe_gpu(ordinal));
  }
  if (!info.gpus.empty() && info.gpus.front().capability < oldest_capability) {
    info.problem = fmt::format(
        "the {} is older than compute capability 7.5; name a newer GPU in CUDA_VISIBLE_DEVICES",
        info.gpus.front().name);
    info.gpus.clear();
  }
  return info;
}

}  // namespace

const CudaInfo& cuda_info() {
  static const CudaInfo info = ask_driver();
  return info;
}

}  // namespace cupola
