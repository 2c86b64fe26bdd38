# A manylinux wheel carries its own libhdf5, libcurl and libzfp, and the licences of all that is in
# it. packaging/wheel makes that folder.

file(GLOB carried_libraries ${H5SLAB_CARRIED}/*.so)
file(COPY ${carried_libraries} DESTINATION ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/h5slab)
install(PROGRAMS ${carried_libraries} DESTINATION ${CMAKE_INSTALL_LIBDIR}/h5slab)
target_compile_definitions(h5slab_objects PRIVATE H5SLAB_CARRIES_LIBRARIES)
set_target_properties(h5slab_module PROPERTIES
  BUILD_RPATH $ORIGIN INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH OFF)

if(SKBUILD)
  install(DIRECTORY ${H5SLAB_CARRIED}/licenses DESTINATION ${SKBUILD_METADATA_DIR})
endif()
