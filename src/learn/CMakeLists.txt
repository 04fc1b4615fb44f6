cupola_folder(learn
  SOURCES select_features/select_features.cpp select_features/encode.cpp
          select_features/encode_sparse.cpp select_features/kinds.cpp select_features/steps.cpp
          select_features/simd.cpp select_features/cuda.cu
          kmeans/kmeans.cpp kmeans/float_centers.cpp kmeans/simd.cpp kmeans/cuda.cu
  KERNELS select_features/stage_kernels.cpp select_features/pack_kernels.cpp
          select_features/pivot_kernels.cpp select_features/count_kernels.cpp
          select_features/pick_kernels.cpp
          kmeans/survey_kernels.cpp kmeans/seed_kernels.cpp kmeans/lloyd_kernels.cpp
  USES exec io linalg
  LIBRARIES fmt::fmt PkgConfig::highway)
