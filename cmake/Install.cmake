# The command, the library, its headers and the package that find_package(eigenwatch) reads.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/eigenwatch)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(eigenwatch_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
# Keeps the installed library on the OpenMP build of OpenBLAS, and the module on its own HDF5.
set_target_properties(eigenwatch eigenwatch_formats PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS eigenwatch EXPORT eigenwatch)
install(TARGETS eigenwatch_cli)
install(TARGETS eigenwatch_formats LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY include/eigenwatch TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

# The shared library keeps its dependencies private, so its targets are the whole package.
install(EXPORT eigenwatch NAMESPACE eigenwatch:: FILE eigenwatchConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(eigenwatchConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/eigenwatchConfigVersion.cmake DESTINATION ${package_dir})
