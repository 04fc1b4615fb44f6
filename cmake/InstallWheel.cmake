# In a wheel the library sits in the package, and the command in the environment's bin/.

install(TARGETS cupola _native LIBRARY DESTINATION cupola)
install(TARGETS cupola_command RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
set_property(TARGET _native PROPERTY INSTALL_RPATH $ORIGIN)

# One wheel serves many Python versions and layouts, so the command tries each way from bin/ to
# the package. The first is that of `pip install --target`.
set(ways $ORIGIN/../cupola)
foreach(minor RANGE 11 20)
  foreach(packages lib/python3.${minor}/site-packages lib64/python3.${minor}/site-packages
                   lib/python3.${minor}/dist-packages)
    list(APPEND ways $ORIGIN/../${packages}/cupola)
  endforeach()
endforeach()
set_property(TARGET cupola_command PROPERTY INSTALL_RPATH ${ways})
