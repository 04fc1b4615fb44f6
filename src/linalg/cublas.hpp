#pragma once

#include <cublas_v2.h>

#include "cupola/core/cuda_call.hpp"
#include "cupola/core/cuda_library.hpp"

namespace cupola::linalg {

/// The queue's handle, made on first use and bound to its stream.
cublasHandle_t cublas_handle(Queue& queue);

/// Throws `OutOfMemory` or `DeviceError` unless `status` is success.
void check_cublas(cublasStatus_t status, const char* function);

/// Calls a function of cuBLAS with the queue's handle first. `name` is the exported one, such as
/// "cublasSgemm_v2", and `Function` its type.
template <class Function, class... Arguments>
void call_cublas(Queue& queue, const char* name, Arguments... arguments) {
  const DeviceScope scope(queue.device());
  Function* function = library_function<Function>(CudaLibrary::cublas, name);
  check_cublas(function(cublas_handle(queue), arguments...), name);
}

}  // namespace cupola::linalg
