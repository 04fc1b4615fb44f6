// Batched products with their default options, against cuBLAS on the same arrays.

#include <cublas_v2.h>

#include "cupola/core/cuda_library.hpp"
#include "cupola/core/random.hpp"
#include "cupola/core/system.hpp"
#include "cupola/exec/for_each.hpp"
#include "cupola/exec/reduce.hpp"
#include "cupola/linalg/matmul_batched.hpp"
#include "harness.hpp"

namespace {

using namespace cupola;

template <class Function>
Function* cublas(const char* name) {
  return library_function<Function>(CudaLibrary::cublas, name);
}

template <class T>
Array<T, 3> random_matrices(exec::Gpu on, Extent<3> shape, int seed) {
  Array<T, 3> matrices(shape);
  T* cells = matrices.write(on).data;
  exec::for_each(on, shape.size(), [=] CUPOLA_FN(Index i) {
    cells[i] = static_cast<T>(2 * Random(seed).uniform(i) - 1);
  });
  return matrices;
}

template <class T>
double largest_difference(exec::Gpu on, const T* first, const T* second, Index count) {
  return exec::reduce(
      on, count, 0.0,
      [=] CUPOLA_FN(Index i) {
        const double difference = fabs(static_cast<double>(first[i]) - second[i]);
        return difference == difference ? difference : HUGE_VAL;
      },
      exec::Greatest{});
}

template <class T, class Gemm>
void time_case(exec::Gpu on, cublasHandle_t handle, Gemm* gemm, const char* name, int count,
               int n) {
  if (!bench::wanted(name)) {
    return;
  }
  const Extent<3> shape{count, n, n};
  const Array<T, 3> left = random_matrices<T>(on, shape, 1);
  const Array<T, 3> right = random_matrices<T>(on, shape, 2);
  Array<T, 3> ours(shape);
  Array<T, 3> theirs(shape);
  const auto a = left.read(on);
  const auto b = right.read(on);
  const auto c = ours.write(on);
  T* peer_c = theirs.write(on).data;
  const T one = 1;
  const T zero = 0;
  const auto wait = [&] { on.queue().synchronize(); };

  bench::Result result{name, std::to_string(count) + " " + to_string(dtype_of<T>) +
                                 " products of " + std::to_string(n) + " x " + std::to_string(n) +
                                 ", from C++"};
  result.seconds =
      bench::median_seconds([&] { linalg::matmul_batched(on.context(), a, b, c); }, wait);
  result.peer = "cuBLAS strided batched";
  result.peer_seconds = bench::median_seconds(
      [&] {
        gemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b.data, n, n * n, a.data, n, n * n,
             &zero, peer_c, n, n * n, count);
      },
      wait);
  if (largest_difference(on, c.data, peer_c, shape.size()) >
      n * std::numeric_limits<T>::epsilon()) {
    throw Error(std::string(name) + " differs from cuBLAS");
  }
  result.hardware = cuda_info().gpus.front().name;
  result.check = "every cell within n epsilon of the peer's";
  bench::print(result);
}

}  // namespace

int main() {
  if (cuda_info().gpus.empty()) {
    return 0;
  }
  Context context({.device = "cuda"});
  const exec::Gpu on(context);
  cublasHandle_t handle = nullptr;
  cublas<decltype(cublasCreate_v2)>("cublasCreate_v2")(&handle);
  cublas<decltype(cublasSetStream_v2)>("cublasSetStream_v2")(handle, stream_of(on));
  auto* sgemm = cublas<decltype(cublasSgemmStridedBatched)>("cublasSgemmStridedBatched");
  auto* dgemm = cublas<decltype(cublasDgemmStridedBatched)>("cublasDgemmStridedBatched");
  time_case<float>(on, handle, sgemm, "matmul.n4", 4'000'000, 4);
  time_case<float>(on, handle, sgemm, "matmul.n10", 671'088, 10);
  time_case<float>(on, handle, sgemm, "matmul.n16", 262'144, 16);
  time_case<double>(on, handle, dgemm, "matmul.n16.f64", 262'144, 16);
  time_case<float>(on, handle, sgemm, "matmul.n7", 1'369'568, 7);
  time_case<float>(on, handle, sgemm, "matmul.n32", 65'536, 32);
}
