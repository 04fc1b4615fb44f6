// Stands in for the CUDA runtime in a build without it.

#include "core/queues.hpp"
#include "cupola/core/error.hpp"
#include "cupola/core/system.hpp"

namespace cupola {

const CudaInfo& cuda_info() {
  static const CudaInfo info{
      "", "", {}, "this build has no CUDA; put the CUDA toolkit's nvcc on PATH and build again"};
  return info;
}

std::shared_ptr<Queue> make_cuda_queue(Device /*device*/, Index /*limit*/,
                                       const std::shared_ptr<Threads>& /*threads*/) {
  throw DeviceError(cuda_info().problem);
}

bool gpu_is_started() {
  return false;
}

}  // namespace cupola
