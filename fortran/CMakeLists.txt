# A wheel has no use for the module, and the builds with sanitizers test only C and C++.
if(H5SLAB_FORTRAN STREQUAL AUTO)
  if(SKBUILD OR H5SLAB_SANITIZE OR H5SLAB_BUILD_FUZZERS)
    return()
  endif()
  include(CheckLanguage)
  check_language(Fortran)
  if(NOT CMAKE_Fortran_COMPILER)
    unset(CMAKE_Fortran_COMPILER CACHE) # One may be installed later.
    message(STATUS "There is no Fortran compiler, so the Fortran module is left out")
    return()
  endif()
endif()
enable_language(Fortran)
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU AND CMAKE_Fortran_COMPILER_VERSION VERSION_LESS 12)
  if(NOT H5SLAB_FORTRAN STREQUAL AUTO)
    message(FATAL_ERROR "H5SLAB_FORTRAN is ON, but gfortran is older than version 12")
  endif()
  message(STATUS "gfortran is older than version 12, so the Fortran module is left out")
  return()
endif()

# This is a target of its own so that compile_commands.json can list it, and no Fortran.
add_library(h5slab_fortran_files OBJECT file_table.cpp)
target_link_libraries(h5slab_fortran_files PRIVATE h5slab)

file(GLOB sources CONFIGURE_DEPENDS *.f90 *.F90)
set(module_dir ${PROJECT_BINARY_DIR}/include/h5slab)
add_library(h5slab_fortran SHARED ${sources})
add_library(h5slab::fortran ALIAS h5slab_fortran)
target_link_libraries(h5slab_fortran PRIVATE h5slab_fortran_files PUBLIC h5slab)
target_include_directories(h5slab_fortran INTERFACE
  $<BUILD_INTERFACE:${module_dir}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/h5slab>)
# Without -frecursive, gfortran may make a local array static, and threads would share it.
target_compile_options(h5slab_fortran PRIVATE
  "$<$<Fortran_COMPILER_ID:GNU>:-std=f2018;-Wall;-Wextra;-frecursive>")
set_target_properties(h5slab_fortran PROPERTIES
  EXPORT_NAME fortran VERSION ${PROJECT_VERSION} SOVERSION 0 INSTALL_RPATH $ORIGIN
  Fortran_MODULE_DIRECTORY ${module_dir} EXPORT_COMPILE_COMMANDS OFF)
