cupola_folder(linalg
  SOURCES real_matrix.cpp $<$<BOOL:${CUPOLA_CUDA}>:cublas.cpp>
          gemm/gemm.cpp gemm/simd.cpp
  KERNELS convert_kernels.cpp
  USES exec io
  LIBRARIES fmt::fmt PkgConfig::highway)
