# Each binding registers itself, so its folder's file is all that it needs.
file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp bindings/support/*.cpp)
nanobind_add_module(_native STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS ${sources})
target_include_directories(_native PRIVATE bindings)
target_link_libraries(_native PRIVATE cupola fmt::fmt)
