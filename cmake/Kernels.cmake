# How files that call the skeletons are built. This file is installed for users' own kernels.

# CMake before 3.25.2 does not know nvcc's flag for C++20.
if(CMAKE_VERSION VERSION_LESS 3.25.2)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()

# cupola_kernel_flags(<target> <C++ file>...)
#
# Gives those files, and every CUDA file of the target, the flags that the skeletons need.
function(cupola_kernel_flags target)
  # Without these GCC vectorises few loops.
  set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS
    -fno-math-errno -fno-trapping-math $<$<NOT:$<CONFIG:Debug>>:-O3>)
  if(NOT CUPOLA_CUDA)
    return()
  endif()
  target_compile_definitions(${target} PRIVATE CUPOLA_WITH_CUDA)
  # A call to a host function from a kernel is only a warning, and compiles to nothing.
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;-Werror=all-warnings>")
  set_target_properties(${target} PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY Static)
endfunction()

# cupola_add_kernels(<target> <file>...)
#
# Adds files that call the skeletons. Each is built by the C++ compiler for the CPU and, if
# CUPOLA_CUDA is on, again by nvcc for the GPU.
function(cupola_add_kernels target)
  target_sources(${target} PRIVATE ${ARGN})
  cupola_kernel_flags(${target} ${ARGN})
  if(NOT CUPOLA_CUDA)
    return()
  endif()
  foreach(file IN LISTS ARGN)
    # A file has one language in CMake, so nvcc gets one that includes it.
    cmake_path(ABSOLUTE_PATH file OUTPUT_VARIABLE source)
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE name)
    string(REPLACE "../" "up/" name ${name})
    set(twin ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu)
    cmake_path(GET twin PARENT_PATH twin_folder)
    file(MAKE_DIRECTORY ${twin_folder})
    file(REAL_PATH ${twin_folder} twin_folder)
    file(REAL_PATH ${source} source)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${twin_folder})
    file(CONFIGURE OUTPUT ${twin} CONTENT "#include \"${source}\"\n")
    target_sources(${target} PRIVATE ${twin})
  endforeach()
endfunction()
