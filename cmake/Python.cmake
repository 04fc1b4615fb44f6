# Finds Python and nanobind for the module.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)

# nanobind takes the stable ABI only given this target, which CMake defines from 3.26 on. On Linux
# it is no more than the headers.
if(NOT TARGET Python::SABIModule AND Python_VERSION VERSION_GREATER_EQUAL 3.12)
  add_library(Python::SABIModule INTERFACE IMPORTED)
  target_link_libraries(Python::SABIModule INTERFACE Python::Module)
endif()

# pip puts nanobind in a new folder for each build. With a copy in ours, ccache sees the same paths.
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir COMMAND_ERROR_IS_FATAL ANY
                OUTPUT_VARIABLE nanobind_source OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET nanobind_source PARENT_PATH nanobind_source)
file(COPY ${nanobind_source}/ DESTINATION nanobind PATTERN __pycache__ EXCLUDE)
set(nanobind_DIR ${PROJECT_BINARY_DIR}/nanobind/cmake)
find_package(nanobind CONFIG REQUIRED)
