#include "linalg/cublas.hpp"

#include <fmt/format.h>

namespace cupola::linalg {
namespace {

template <class Function>
Function* cublas_function(const char* name) {
  return library_function<Function>(CudaLibrary::cublas, name);
}

class Handle {
 public:
  explicit Handle(Queue& queue)
      : destroy_(cublas_function<decltype(cublasDestroy_v2)>("cublasDestroy_v2")) {
    const DeviceScope scope(queue.device());
    check_cublas(cublas_function<decltype(cublasCreate_v2)>("cublasCreate_v2")(&handle_),
                 "cublasCreate");
    check_cublas(cublas_function<decltype(cublasSetStream_v2)>("cublasSetStream_v2")(
                     handle_, stream_of(queue)),
                 "cublasSetStream");
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { destroy_(handle_); }

  cublasHandle_t get() const { return handle_; }

 private:
  decltype(cublasDestroy_v2)* destroy_;
  cublasHandle_t handle_ = nullptr;
};

}  // namespace

cublasHandle_t cublas_handle(Queue& queue) {
  return queue.attachment<Handle>().get();
}

void check_cublas(cublasStatus_t status, const char* function) {
  if (status == CUBLAS_STATUS_ALLOC_FAILED) {
    throw OutOfMemory(fmt::format("{} ran out of GPU memory; free some", function));
  }
  if (status != CUBLAS_STATUS_SUCCESS) {
    const auto describe = cublas_function<decltype(cublasGetStatusString)>("cublasGetStatusString");
    throw DeviceError(fmt::format("{} failed: {}", function, describe(status)));
  }
}

}  // namespace cupola::linalg
