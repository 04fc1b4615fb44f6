cmake_minimum_required(VERSION 3.25)
project(cupola VERSION 0.1.0 LANGUAGES CXX)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Folders.cmake)
include(cmake/Bundle.cmake)

option(CUPOLA_PYTHON "Build the Python module" OFF)
option(CUPOLA_TESTS "Build the C++ tests" OFF)
option(CUPOLA_BENCHMARKS "Build the C++ benchmarks" OFF)

# Lowest layer first: a folder may use only those before it.
set(CUPOLA_FOLDERS core exec io linalg learn)
foreach(folder IN LISTS CUPOLA_FOLDERS)
  add_subdirectory(src/${folder})
endforeach()
cupola_shared_library(${CUPOLA_FOLDERS})

add_subdirectory(cli)
if(CUPOLA_PYTHON)
  include(cmake/Python.cmake)
  add_subdirectory(python)
endif()
if(CUPOLA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(CUPOLA_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()

include(cmake/Install.cmake)
