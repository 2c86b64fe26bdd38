# The tests link these objects directly, to reach what the shared library hides.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.cu)
list(FILTER sources EXCLUDE REGEX "^libhdf5/module/")
if(H5SLAB_HAS_CUDA)
  list(FILTER sources EXCLUDE REGEX "^cuda/absent\\.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "^cuda/")
  list(APPEND sources cuda/absent.cpp)
endif()
add_library(h5slab_objects OBJECT ${sources})
target_include_directories(h5slab_objects PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(h5slab_objects PUBLIC
  fmt::fmt hwy::hwy Threads::Threads ${CMAKE_DL_LIBS}
  $<TARGET_NAME_IF_EXISTS:h5slab_zstd> $<TARGET_NAME_IF_EXISTS:h5slab_lz4>
  $<TARGET_NAME_IF_EXISTS:h5slab_blosc> $<TARGET_NAME_IF_EXISTS:h5slab_lzf>
  $<TARGET_NAME_IF_EXISTS:h5slab_bzip2> $<TARGET_NAME_IF_EXISTS:h5slab_aec>
  $<TARGET_NAME_IF_EXISTS:h5slab_zfp> $<TARGET_NAME_IF_EXISTS:h5slab_curl>
  $<IF:$<TARGET_EXISTS:h5slab_libdeflate>,h5slab_libdeflate,ZLIB::ZLIB>
  $<TARGET_NAME_IF_EXISTS:h5slab_blosc2>) # It comes last, since it may repeat the others' symbols.
target_compile_definitions(h5slab_objects PRIVATE H5SLAB_VERSION_TEXT="${PROJECT_VERSION}")
h5slab_unify_by_folder(h5slab_objects)
# No AVX-512: on Intel's servers it lowers the clock, which costs the decoders more than it gains.
# No SVE: Grace and Graviton 4 have it no wider than NEON, and GCC 14 crashes on these loops with it.
set(unused_targets "(HWY_AVX2-1)|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128")
set_source_files_properties(simd/vector_gather.cpp simd/vector_narrow.cpp query/vector_scan.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(${unused_targets})")
# The compiler makes vector code of these loops, and must round alike on every processor.
set_source_files_properties(query/reduce/vector_tally.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(${unused_targets}|HWY_SSE4|HWY_SSSE3)"
  COMPILE_OPTIONS "-fopenmp-simd;-fno-trapping-math;-ffp-contract=off")

if(H5SLAB_HAS_CUDA)
  # With the static runtime, the same library loads where there is no driver.
  target_link_libraries(h5slab_objects PUBLIC CUDA::cudart_static)
  target_compile_definitions(h5slab_objects INTERFACE H5SLAB_WITH_CUDA)
  target_compile_options(h5slab_objects PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-Xcompiler=-Wall,-Wextra>")
endif()

add_library(h5slab SHARED)
add_library(h5slab::h5slab ALIAS h5slab)
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*)
target_sources(h5slab PUBLIC FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR}/include FILES ${headers})
target_link_libraries(h5slab PRIVATE h5slab_objects)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/capi/exports.map)
# nodelete: the pool's threads run the library's code until the process ends.
target_link_options(h5slab PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
set_target_properties(h5slab PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${exports})

if(H5SLAB_WITH_HDF5)
  file(GLOB sources CONFIGURE_DEPENDS libhdf5/module/*.cpp)
  add_library(h5slab_module MODULE ${sources} base/error.cpp io/byte_source.cpp select/shape.cpp)
  target_include_directories(h5slab_module PRIVATE .)
  target_include_directories(h5slab_module SYSTEM PRIVATE ${HDF5_C_INCLUDE_DIRS} ${HDF5_INCLUDE_DIRS})
  target_link_libraries(h5slab_module PRIVATE HDF5::HDF5 fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(h5slab_module PRIVATE LINKER:--version-script=${exports})
  if(NOT H5SLAB_SANITIZE) # clang leaves a sanitizer's symbols to the program.
    target_link_options(h5slab_module PRIVATE LINKER:--no-undefined)
  endif()
  target_compile_definitions(h5slab_module PRIVATE H5SLAB_VERSION_TEXT="${PROJECT_VERSION}")
  set_target_properties(h5slab_module PROPERTIES
    PREFIX "" OUTPUT_NAME hdf5-${PROJECT_VERSION} INSTALL_RPATH_USE_LINK_PATH ON
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/h5slab)
  set_source_files_properties(libhdf5/loader.cpp PROPERTIES COMPILE_DEFINITIONS
    "H5SLAB_MODULE_NAME=\"h5slab/hdf5-${PROJECT_VERSION}.so\";H5SLAB_HDF5_VERSION=\"${HDF5_VERSION}\"")
  add_dependencies(h5slab h5slab_module)
endif()

# It is loaded into every process under `h5slab run`, so it is C, and needs only the C library.
add_library(h5slab_preload MODULE preload/caller.c preload/interposer.c preload/tally.c)
target_include_directories(h5slab_preload PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(h5slab_preload PRIVATE
  _GNU_SOURCE H5SLAB_LIBRARY_NAME="$<TARGET_SONAME_FILE_NAME:h5slab>")
target_link_libraries(h5slab_preload PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(h5slab_preload PROPERTIES
  PREFIX "" OUTPUT_NAME h5slab-preload C_STANDARD 11 C_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/h5slab)
