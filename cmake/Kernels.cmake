# cupola_add_kernels(<target> <file>...)
#
# Adds files that call the skeletons. Each is built by the C++ compiler for the CPU and, if
# CUPOLA_CUDA is on, again by nvcc for the GPU. This file is installed for users' own kernels.
function(cupola_add_kernels target)
  target_sources(${target} PRIVATE ${ARGN})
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
