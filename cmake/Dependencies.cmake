# Everything comes from the system. release_docs/INSTALL.md lists the packages.

find_package(Threads REQUIRED)
find_package(fmt 9 REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 12) # Otherwise its core.h lacks fmt::format.
  target_compile_definitions(fmt::fmt INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()
find_package(hwy 1.0 REQUIRED)

# Defines the target h5slab_<name> if the library is installed. Many of these ship no CMake package.
function(h5slab_find_library name header)
  string(TOUPPER ${name} upper)
  option(H5SLAB_WITH_${upper} "Use ${name} if it is installed" ON)
  if(NOT H5SLAB_WITH_${upper})
    return()
  endif()
  find_path(${upper}_INCLUDE_DIR ${header} PATH_SUFFIXES lib${name})
  find_library(${upper}_LIBRARY NAMES ${name} ${ARGN})
  if(NOT ${upper}_INCLUDE_DIR OR NOT ${upper}_LIBRARY)
    message(STATUS "h5slab: ${name} was not found")
    return()
  endif()
  add_library(h5slab_${name} UNKNOWN IMPORTED)
  set_target_properties(h5slab_${name} PROPERTIES
    IMPORTED_LOCATION ${${upper}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${upper}_INCLUDE_DIR}
    INTERFACE_COMPILE_DEFINITIONS H5SLAB_WITH_${upper})
endfunction()

h5slab_find_library(libdeflate libdeflate.h deflate)
if(NOT TARGET h5slab_libdeflate)
  find_package(ZLIB REQUIRED)
endif()

h5slab_find_library(zstd zstd.h)
h5slab_find_library(lz4 lz4.h)
h5slab_find_library(blosc blosc.h)
h5slab_find_library(lzf lzf.h)
h5slab_find_library(bzip2 bzlib.h bz2)
h5slab_find_library(aec libaec.h)

# Does the same for a library that is loaded on first use, so that only its headers are built with.
function(h5slab_find_headers name header)
  string(TOUPPER ${name} upper)
  option(H5SLAB_WITH_${upper} "Use ${name} if it is installed" ON)
  if(NOT H5SLAB_WITH_${upper})
    return()
  endif()
  find_path(${upper}_INCLUDE_DIR ${header})
  if(NOT ${upper}_INCLUDE_DIR)
    message(STATUS "h5slab: ${name} was not found")
    return()
  endif()
  add_library(h5slab_${name} INTERFACE IMPORTED)
  set_target_properties(h5slab_${name} PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES ${${upper}_INCLUDE_DIR}
    INTERFACE_COMPILE_DEFINITIONS H5SLAB_WITH_${upper})
endfunction()

h5slab_find_headers(zfp zfp/version.h) # This header came with version 1.0.
h5slab_find_headers(curl curl/websockets.h) # This one came with 7.86.

# Debian 12 has no c-blosc2, but its makers ship it in the Python package blosc2. That archive is
# linked in, so that nothing needs the package afterwards, and the copies of zstd, LZ4 and ZFP in
# it stay hidden.
foreach(python IN ITEMS ${Python_EXECUTABLE} ${H5SLAB_TEST_PYTHON})
  execute_process(
    COMMAND ${python} -c "import importlib.util as u; print(*u.find_spec('blosc2').submodule_search_locations)"
    OUTPUT_VARIABLE blosc2_package OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT BLOSC2_LIBRARY AND blosc2_package AND EXISTS "${blosc2_package}/lib/libblosc2.a")
    set(BLOSC2_LIBRARY ${blosc2_package}/lib/libblosc2.a CACHE FILEPATH "c-blosc2" FORCE)
    set(BLOSC2_INCLUDE_DIR ${blosc2_package}/include CACHE PATH "The folder of b2nd.h" FORCE)
  endif()
endforeach()
h5slab_find_library(blosc2 b2nd.h)

# For the module in src/libhdf5/module, and as the peer of the tests and the benchmarks.
option(H5SLAB_WITH_HDF5 "Build the module that uses libhdf5" ON)
if(H5SLAB_WITH_HDF5 OR H5SLAB_ONLY_DEMO OR BUILD_TESTING OR H5SLAB_BUILD_BENCH)
  find_package(HDF5 1.10.8 REQUIRED COMPONENTS C)
  set(hdf5_tools "")
  if(HDF5_DIFF_EXECUTABLE)
    cmake_path(GET HDF5_DIFF_EXECUTABLE PARENT_PATH hdf5_tools)
  endif()
  set(H5SLAB_HDF5_TOOLS "${hdf5_tools}" CACHE PATH "The folder of h5dump and the like, for the tests and benchmarks")
endif()

set(H5SLAB_HAS_CUDA OFF)
if(H5SLAB_CUDA)
  find_program(H5SLAB_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(H5SLAB_NVCC AND NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    set(CMAKE_CUDA_COMPILER ${H5SLAB_NVCC})
  endif()
  if(CMAKE_CUDA_COMPILER OR DEFINED ENV{CUDACXX})
    set(nvcc ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX})
    list(GET nvcc 0 nvcc)
    execute_process(COMMAND ${nvcc} --version OUTPUT_VARIABLE nvcc_version)
    string(REGEX MATCH "release ([0-9]+)" _ "${nvcc_version}")
    if(CMAKE_MATCH_1 GREATER_EQUAL 12) # The first with C++20.
      set(H5SLAB_HAS_CUDA ON)
    endif()
  endif()
  if(NOT H5SLAB_HAS_CUDA AND NOT H5SLAB_CUDA STREQUAL AUTO)
    message(FATAL_ERROR "H5SLAB_CUDA is ON, but no nvcc of version 12 or later was found")
  endif()
endif()
if(H5SLAB_HAS_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90) # Machine code for both, and PTX for later GPUs.
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
endif()
message(STATUS "h5slab: the GPU path is ${H5SLAB_HAS_CUDA}")
