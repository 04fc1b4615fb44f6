# What is installed where: in a wheel, under a prefix, and in the bundle.

cupola_bundle(cupola lib)
cupola_bundle(cupola_command bin)
if(CUPOLA_PYTHON)
  cupola_bundle(_native python/cupola)
endif()

if(SKBUILD)
  include(${CMAKE_CURRENT_LIST_DIR}/InstallWheel.cmake)
else()
  include(${CMAKE_CURRENT_LIST_DIR}/InstallPrefix.cmake)
endif()
