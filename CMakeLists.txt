cmake_minimum_required(VERSION 3.25)

# The header is the one place that holds the version.
file(READ include/h5slab.h header)
string(REGEX MATCH "MAJOR ([0-9]+)[^0-9]+5[^0-9]+MINOR ([0-9]+)[^0-9]+5[^0-9]+PATCH ([0-9]+)" _ "${header}")
project(h5slab
  VERSION ${CMAKE_MATCH_1}.${CMAKE_MATCH_2}.${CMAKE_MATCH_3}
  DESCRIPTION "Fast reads of ordinary HDF5 files, into host or GPU memory"
  LANGUAGES C CXX)

option(BUILD_TESTING "Build the tests" ON)
option(H5SLAB_BUILD_BENCH "Build the benchmarks and the demo" OFF)
option(H5SLAB_BUILD_PYTHON "Build the Python package, for a Python_EXECUTABLE that has nanobind" OFF)
option(H5SLAB_BUILD_FUZZERS "Build the fuzzers, with clang. Such a library checks no checksum" OFF)
option(H5SLAB_WERROR "Treat warnings as errors" OFF)
option(CMAKE_UNITY_BUILD "Compile each folder as one file, which is several times faster" ${PROJECT_IS_TOP_LEVEL})
set(H5SLAB_CUDA AUTO CACHE STRING "Build the GPU path: ON, OFF, or AUTO for whenever nvcc is found")
set(H5SLAB_FORTRAN AUTO CACHE STRING "Build the Fortran module: ON, OFF, or AUTO for whenever a compiler is found")
set(H5SLAB_SANITIZE "" CACHE STRING "Sanitizers for -fsanitize=, such as address,undefined")
set(H5SLAB_CARRIED "" CACHE PATH "The libraries and licences that a wheel carries, from ./dev wheel")

# `./dev demo` passes -DH5SLAB_ONLY_DEMO=ON. It is not cached, so that a later installation from
# the same folder does not lack the command.
set(H5SLAB_ONLY_DEMO "${H5SLAB_ONLY_DEMO}")
unset(H5SLAB_ONLY_DEMO CACHE)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/CompilerOptions.cmake)

add_subdirectory(src)
if(H5SLAB_ONLY_DEMO OR BUILD_TESTING OR H5SLAB_BUILD_BENCH)
  add_subdirectory(test/peer)
endif()
if(H5SLAB_ONLY_DEMO)
  add_subdirectory(bench)
  return()
endif()

add_subdirectory(tools)
if(H5SLAB_FORTRAN)
  add_subdirectory(fortran)
endif()
include(cmake/Install.cmake)
if(H5SLAB_CARRIED)
  include(cmake/Carried.cmake)
endif()
if(H5SLAB_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(test)
endif()
if(H5SLAB_BUILD_BENCH)
  add_subdirectory(bench)
endif()
if(H5SLAB_BUILD_FUZZERS)
  add_subdirectory(test/fuzz)
endif()
