cupola_folder(linalg
  SOURCES real_matrix.cpp $<$<BOOL:${CUPOLA_CUDA}>:cublas.cpp>
          gemm/gemm.cpp gemm/simd.cpp
          matmul_batched/matmul_batched.cpp matmul_batched/slabs.cpp matmul_batched/plan.cpp
          matmul_batched/simd.cpp matmul_batched/cuda.cu
          $<$<BOOL:${CUPOLA_CUDA}>:matmul_batched/cublas.cpp>
  KERNELS convert_kernels.cpp matmul_batched/portable_kernels.cpp
  USES exec io
  LIBRARIES fmt::fmt PkgConfig::highway)
