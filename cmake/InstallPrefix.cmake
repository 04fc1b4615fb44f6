# The command, the library, its headers and its CMake package, in a prefix that can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS cupola EXPORT cupola)
install(DIRECTORY include/cupola TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

install(TARGETS cupola_command)
file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET cupola_command PROPERTY INSTALL_RPATH $ORIGIN/${to_library})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/cupola)
configure_file(cmake/cupola-config.cmake.in cupola-config.cmake @ONLY)
write_basic_package_version_file(cupola-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT cupola NAMESPACE cupola:: FILE cupola-targets.cmake DESTINATION ${package_folder})
install(FILES cmake/Kernels.cmake ${PROJECT_BINARY_DIR}/cupola-config.cmake
              ${PROJECT_BINARY_DIR}/cupola-config-version.cmake
        DESTINATION ${package_folder})
