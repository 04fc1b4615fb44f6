cupola_folder(linalg
  SOURCES real_matrix.cpp $<$<BOOL:${CUPOLA_CUDA}>:cublas.cpp>
          gemm/gemm.cpp gemm/simd.cpp $<$<BOOL:${CUPOLA_CUDA}>:gemm/cuda.cpp>
          randomized_svd/randomized_svd.cpp randomized_svd/iteration.cpp
          randomized_svd/dense_operator.cpp randomized_svd/sparse_operator.cpp
          randomized_svd/small.cpp randomized_svd/simd.cpp randomized_svd/half_copy.cu
          randomized_svd/split_product.cu
          matmul_batched/matmul_batched.cpp matmul_batched/slabs.cpp matmul_batched/plan.cpp
          matmul_batched/simd.cpp matmul_batched/cuda.cu
          $<$<BOOL:${CUPOLA_CUDA}>:matmul_batched/cublas.cpp>
  KERNELS convert_kernels.cpp randomized_svd/kernels.cpp matmul_batched/portable_kernels.cpp
  USES exec io
  LIBRARIES fmt::fmt PkgConfig::highway)
