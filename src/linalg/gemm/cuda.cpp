#include "linalg/gemm/cuda.hpp"

#include "linalg/cublas.hpp"

namespace cupola::linalg {
namespace {

template <class T>
constexpr cudaDataType cuda_type = std::is_same_v<T, double>  ? CUDA_R_64F
                                   : std::is_same_v<T, float> ? CUDA_R_32F
                                                              : CUDA_R_16F;

/// How cuBLAS, which reads by columns, gets a matrix's transpose.
struct Layout {
  cublasOperation_t operation;
  Index leading;
};

Layout layout_of(Extent<2> shape, Extent<2> strides) {
  const bool by_rows = strides[1] == 1 && (strides[0] >= shape[1] || shape[0] == 1);
  return by_rows ? Layout{CUBLAS_OP_N, greater(strides[0], shape[1])}
                 : Layout{CUBLAS_OP_T, greater(strides[1], shape[0])};
}

/// As c' = b' a'.
template <class Sum, class In, class Out>
void multiply(exec::Gpu on, Sum alpha, View<const In, 2> a, View<const In, 2> b, Sum beta,
              View<Out, 2> c) {
  on.context().poll();
  const Layout left = layout_of(b.shape, b.strides);
  const Layout right = layout_of(a.shape, a.strides);
  call_cublas<decltype(cublasGemmEx_64)>(
      on, "cublasGemmEx_64", left.operation, right.operation, c.shape[1], c.shape[0], a.shape[1],
      &alpha, b.data, cuda_type<In>, left.leading, a.data, cuda_type<In>, right.leading, &beta,
      c.data, cuda_type<Out>, layout_of(c.shape, c.strides).leading,
      std::is_same_v<Sum, double> ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

}  // namespace

template <class T>
void gemm(exec::Gpu on, T alpha, View<const T, 2> a, View<const T, 2> b, T beta, View<T, 2> c) {
  multiply(on, alpha, a, b, beta, c);
}

template <class T>
void half_gemm(exec::Gpu on, View<const Float16, 2> a, View<const Float16, 2> b, View<T, 2> c) {
  multiply(on, 1.0F, a, b, 0.0F, c);
}

template void gemm(exec::Gpu, float, View<const float, 2>, View<const float, 2>, float,
                   View<float, 2>);
template void gemm(exec::Gpu, double, View<const double, 2>, View<const double, 2>, double,
                   View<double, 2>);
template void half_gemm(exec::Gpu, View<const Float16, 2>, View<const Float16, 2>, View<float, 2>);
template void half_gemm(exec::Gpu, View<const Float16, 2>, View<const Float16, 2>,
                        View<Float16, 2>);

}  // namespace cupola::linalg
