#include "linalg/cublas.hpp"

#include "linalg/matmul_batched/product.hpp"

namespace cupola::linalg::matmul {
namespace {

// The header overloads its name, so its type cannot be taken from there.
using StridedGemm = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int,
                                   int, const void*, const void*, cudaDataType, int, long long,
                                   const void*, cudaDataType, int, long long, const void*, void*,
                                   cudaDataType, int, long long, int, cublasComputeType_t,
                                   cublasGemmAlgo_t);

/// cuBLAS goes by columns, so it sees each matrix transposed and is asked for c^T = b^T a^T.
struct Operand {
  cublasOperation_t operation;
  int leading;

  explicit Operand(const Stack& stack) {
    const bool plain = stack.is_by_rows() && !stack.conjugate;
    const Stack by_rows = plain ? stack : stack.transposed();
    operation = plain ? CUBLAS_OP_N : stack.conjugate ? CUBLAS_OP_C : CUBLAS_OP_T;
    leading = static_cast<int>(by_rows.shape[1] > 1 ? by_rows.strides[1] : by_rows.shape[2]);
  }
};

}  // namespace

void multiply_with_cublas(exec::Gpu on, const Product& product) {
  const Stack& a = product.a;
  const Stack& b = product.b;
  const Stack& c = product.c;
  const Operand left(b);
  const Operand right(a);
  visit_scalar(c.type, [&]<class T>(T) {
    constexpr bool single = sizeof(Real<T>) == 4;
    constexpr cudaDataType type =
        is_complex<T> ? (single ? CUDA_C_32F : CUDA_C_64F) : (single ? CUDA_R_32F : CUDA_R_64F);
    alignas(16) const Scaling<T> scaling(product);
    call_cublas<StridedGemm>(on, "cublasGemmStridedBatchedEx", left.operation, right.operation,
                             static_cast<int>(c.shape[2]), static_cast<int>(c.shape[1]),
                             static_cast<int>(a.shape[2]), &scaling.alpha, b.data, type,
                             left.leading, b.strides[0], a.data, type, right.leading, a.strides[0],
                             &scaling.beta, c.data, type, Operand(c).leading, c.strides[0],
                             static_cast<int>(c.shape[0]),
                             single ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT);
  });
}

}  // namespace cupola::linalg::matmul
