if(CUPOLA_CUDA)
  set(runtime cuda_info.cpp cuda_queue.cpp pinned_ring.cpp)
  set(cuda_major ${CUDAToolkit_VERSION_MAJOR})
else()
  set(runtime no_cuda.cpp)
  set(cuda_major 13)
endif()

cupola_folder(core
  SOURCES array.cpp context.cpp cuda_library.cpp host_queue.cpp queue.cpp record.cpp
          sparse_matrix.cpp system.cpp tensor.cpp threads.cpp tuning.cpp ${runtime}
  LIBRARIES fmt::fmt TBB::tbb PkgConfig::highway ${CMAKE_DL_LIBS}
            $<$<BOOL:${CUPOLA_CUDA}>:CUDA::cudart_static>)

set_property(SOURCE system.cpp PROPERTY COMPILE_DEFINITIONS CUPOLA_VERSION="${PROJECT_VERSION}")
set_property(SOURCE cuda_library.cpp PROPERTY COMPILE_DEFINITIONS CUPOLA_CUDA_MAJOR=${cuda_major})
