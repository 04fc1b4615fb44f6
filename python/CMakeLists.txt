find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_folder OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED HINTS ${nanobind_folder})

# Each binding registers itself, so its folder's file is all that it needs.
file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp bindings/support/*.cpp)
# nanobind takes the stable ABI only where it can: from Python 3.12 and CMake 3.26.
nanobind_add_module(_native STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS ${sources})
target_include_directories(_native PRIVATE bindings)
target_link_libraries(_native PRIVATE cupola fmt::fmt)
