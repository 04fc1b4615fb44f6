# How the folders of src/ become targets, and those one shared library.

include(${CMAKE_CURRENT_LIST_DIR}/Kernels.cmake)

# cupola_add_sources(<target> [SOURCES <file>...] [KERNELS <file>...])
#
# .cu files among the SOURCES are left out of a build without CUDA. KERNELS are built for each
# back end.
function(cupola_add_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;KERNELS")
  if(NOT CUPOLA_CUDA)
    list(FILTER arg_SOURCES EXCLUDE REGEX "\\.cu$")
  endif()
  target_sources(${target} PRIVATE ${arg_SOURCES})
  cupola_add_kernels(${target} ${arg_KERNELS})
  if(CUPOLA_SANITIZE AND arg_KERNELS)
    set_property(SOURCE ${arg_KERNELS} APPEND PROPERTY COMPILE_OPTIONS -O1)
  endif()
endfunction()

# cupola_folder(<name> [SOURCES ...] [KERNELS ...] [USES <folder>...] [LIBRARIES <target>...])
#
# Makes the static library cupola_<name>, which that folder's tests link.
function(cupola_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;KERNELS;USES;LIBRARIES")
  add_library(cupola_${name} STATIC)
  cupola_add_sources(cupola_${name} SOURCES ${arg_SOURCES} KERNELS ${arg_KERNELS})
  target_include_directories(cupola_${name} PUBLIC
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  list(TRANSFORM arg_USES PREPEND cupola_)
  target_link_libraries(cupola_${name} PUBLIC ${arg_USES} ${arg_LIBRARIES})
  set_property(TARGET cupola_${name} PROPERTY CUPOLA_LIBRARIES ${arg_LIBRARIES})
endfunction()

# cupola_shared_library(<folder>...)
function(cupola_shared_library)
  add_library(cupola SHARED)
  add_library(cupola::cupola ALIAS cupola)
  foreach(folder IN LISTS ARGN)
    get_property(libraries TARGET cupola_${folder} PROPERTY CUPOLA_LIBRARIES)
    target_sources(cupola PRIVATE $<TARGET_OBJECTS:cupola_${folder}>)
    target_link_libraries(cupola PRIVATE ${libraries})
  endforeach()
  target_include_directories(cupola PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
  target_compile_features(cupola PUBLIC cxx_std_20)
  # Our copy of the CUDA runtime must not stand in for PyTorch's or a user's.
  target_link_options(cupola PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
  set_target_properties(cupola PROPERTIES LINKER_LANGUAGE CXX)
endfunction()
