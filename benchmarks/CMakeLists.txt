# Each <folder>/<name>.cpp or .cu makes the program <folder>/<name>, which uses the shared library
# as a user's would. The target bench_<folder> builds those of one folder.

add_custom_target(cupola_benchmarks)

foreach(folder IN LISTS CUPOLA_FOLDERS)
  add_custom_target(bench_${folder})
  add_dependencies(cupola_benchmarks bench_${folder})

  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.cu)
  if(NOT CUPOLA_CUDA)
    list(FILTER sources EXCLUDE REGEX "\\.cu$")
  endif()
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    set(program bench_${folder}_${name})
    add_executable(${program} ${source})
    set_target_properties(${program} PROPERTIES
      OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${folder})
    list(FILTER source INCLUDE REGEX "\\.cpp$")
    cupola_kernel_flags(${program} ${source})
    target_include_directories(${program} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(${program} PRIVATE cupola $<TARGET_NAME_IF_EXISTS:CUDA::cudart_static>)
    add_dependencies(bench_${folder} ${program})
    cupola_bundle(${program} bin/benchmarks/${folder})
  endforeach()
endforeach()
