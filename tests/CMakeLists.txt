find_package(GTest REQUIRED)
include(GoogleTest)

add_library(test_support STATIC support/support.cpp)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC cupola_core GTest::gtest GTest::gmock GTest::gtest_main)

add_custom_target(cupola_tests)

# tests/<folder>/*.cpp make the program test_<folder>. Those named *_kernels.cpp call skeletons,
# and are built for each back end.
foreach(folder IN LISTS CUPOLA_FOLDERS)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  file(GLOB kernels CONFIGURE_DEPENDS ${folder}/*_kernels.cpp)
  list(FILTER sources EXCLUDE REGEX "_kernels\\.cpp$")
  add_executable(test_${folder})
  cupola_add_sources(test_${folder} SOURCES ${sources} KERNELS ${kernels})
  if(sources)
    # Tests spend their time in the library, and optimising them doubles their build.
    set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS -O1)
  endif()
  target_link_libraries(test_${folder} PRIVATE cupola_${folder} test_support)
  gtest_discover_tests(test_${folder} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
    PROPERTIES LABELS ${folder} TIMEOUT 300)
  add_dependencies(cupola_tests test_${folder})
  cupola_bundle(test_${folder} bin)
endforeach()
