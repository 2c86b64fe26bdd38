include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/h5slab)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET h5slab_command APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")

install(TARGETS h5slab EXPORT h5slab FILE_SET HEADERS)
install(TARGETS h5slab_command)
install(TARGETS h5slab_preload DESTINATION ${CMAKE_INSTALL_LIBDIR}/h5slab)
if(TARGET h5slab_module)
  install(TARGETS h5slab_module DESTINATION ${CMAKE_INSTALL_LIBDIR}/h5slab)
endif()
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

# The library has no public dependency, so the exported targets are the whole CMake package.
install(EXPORT h5slab NAMESPACE h5slab:: FILE h5slabConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(h5slabConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/h5slabConfigVersion.cmake DESTINATION ${package_dir})

# Relative paths keep h5slab.pc right under `cmake --install --prefix`, and after a move.
set(pc_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${pc_dir} OUTPUT_VARIABLE pc_to_include)
configure_file(cmake/h5slab.pc.in h5slab.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/h5slab.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(TARGET h5slab_fortran)
  install(TARGETS h5slab_fortran EXPORT h5slab)
  # The modules get a folder of their own, since pkg-config drops -I/usr/include and gfortran does
  # not look there.
  get_target_property(module_dir h5slab_fortran Fortran_MODULE_DIRECTORY)
  install(DIRECTORY ${module_dir}/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/h5slab)
  configure_file(cmake/h5slab_fortran.pc.in h5slab_fortran.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/h5slab_fortran.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
