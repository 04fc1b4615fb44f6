#pragma once

#include <array>
#include <string>

namespace cupola {

/// NVIDIA's libraries, which are opened on first use and never linked.
enum class CudaLibrary { cublas, cusolver, cufft, cusparse, nvrtc, nvml };

constexpr std::array<const char*, 6> choices(CudaLibrary /*unused*/) {
  return {"cuBLAS", "cuSOLVER", "cuFFT", "cuSPARSE", "NVRTC", "NVML"};
}

struct LibraryStatus {
  std::string path;     ///< Empty if it cannot be opened.
  std::string problem;  ///< Why not, and how to get it.
};

/// Opens the library from the loader's path, NVIDIA's wheels beside Cupola's own, `$CUDA_HOME` or
/// /usr/local/cuda, in that order.
LibraryStatus locate(CudaLibrary library);

/// A function of the library. Throws `DeviceError` if either is missing.
void* library_symbol(CudaLibrary library, const char* name);

template <class Function>
Function* library_function(CudaLibrary library, const char* name) {
  return reinterpret_cast<Function*>(library_symbol(library, name));
}

}  // namespace cupola
