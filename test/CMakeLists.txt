find_package(Catch2 REQUIRED)
find_package(ZLIB REQUIRED)
include(Catch)

set(H5SLAB_TEST_TAG "" CACHE STRING "Build only the test files that use this tag, such as threads")
file(GLOB sources CONFIGURE_DEPENDS support/*.cpp fuzz/explore.cpp)
file(GLOB tests CONFIGURE_DEPENDS */*_test.cpp)
foreach(test IN LISTS tests)
  file(STRINGS ${test} tagged REGEX "\\[${H5SLAB_TEST_TAG}\\]")
  if(NOT H5SLAB_TEST_TAG OR NOT tagged STREQUAL "")
    list(APPEND sources ${test})
  endif()
endforeach()
if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
  list(FILTER sources EXCLUDE REGEX "/catch2_main\\.cpp$")
  set(catch Catch2::Catch2WithMain)
else()
  set(catch Catch2::Catch2)
endif()
add_executable(h5slab_tests ${sources})
target_link_libraries(h5slab_tests PRIVATE h5slab_objects h5slab_peer ZLIB::ZLIB ${catch})
target_compile_definitions(h5slab_tests PRIVATE
  CATCH2_MAJOR=${Catch2_VERSION_MAJOR}
  DEFAULT_CORPUS="${PROJECT_SOURCE_DIR}/../shared/corpus")
# The tests wait on libhdf5 and the library, not on their own code; and UBSan doubles its compiling.
target_compile_options(h5slab_tests PRIVATE -O0 -fno-sanitize=undefined)
h5slab_unify_by_folder(h5slab_tests)
set_source_files_properties(support/catch2_main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# The exceptions: two hold the GPU's decoders, and the other sees every element of the corpus.
set_source_files_properties(support/inflate_on_host.cpp support/lz4_chunks.cpp support/spelling.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-O2;${H5SLAB_SANITIZE_FLAGS}")
if(TARGET h5slab_module)
  add_dependencies(h5slab_tests h5slab_module)
endif()

function(h5slab_has_test_modules result python)
  execute_process(COMMAND ${python} -c "import h5py, hdf5plugin, pyarrow, pytest"
    RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(H5SLAB_TEST_PYTHON python3 VALIDATOR h5slab_has_test_modules
  DOC "A Python with the packages of test/requirements.txt")

set(plugin_path /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/hdf5/serial/plugins)
if(H5SLAB_TEST_PYTHON)
  execute_process(COMMAND ${H5SLAB_TEST_PYTHON} -c "import hdf5plugin; print(hdf5plugin.PLUGIN_PATH)"
    OUTPUT_VARIABLE python_plugins OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(PREPEND plugin_path ${python_plugins}:)
endif()
set(properties SKIP_REGULAR_EXPRESSION "SKIPPED" TIMEOUT 1200 ENVIRONMENT HDF5_PLUGIN_PATH=${plugin_path})
catch_discover_tests(h5slab_tests TEST_SPEC "~[alone]" PROPERTIES ${properties})
if(H5SLAB_HAS_CUDA) # These take all of the GPU's memory.
  catch_discover_tests(h5slab_tests TEST_SPEC "[alone]" PROPERTIES ${properties} RUN_SERIAL ON)
endif()

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.py)
if(H5SLAB_SANITIZE) # Only the command brings the sanitizer's runtime with it.
  list(FILTER scripts INCLUDE REGEX "^(tools|codec)/")
endif()
if(NOT H5SLAB_BUILD_PYTHON)
  list(FILTER scripts EXCLUDE REGEX "^python/")
endif()
foreach(script IN LISTS scripts)
  if(H5SLAB_TEST_PYTHON)
    add_test(NAME ${script} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
      COMMAND ${H5SLAB_TEST_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${script})
    set_tests_properties(${script} PROPERTIES
      ENVIRONMENT "H5SLAB_BUILD=${PROJECT_BINARY_DIR};H5SLAB_HDF5_TOOLS=${H5SLAB_HDF5_TOOLS}")
  else()
    add_test(NAME ${script} COMMAND ${CMAKE_COMMAND} -E echo "SKIPPED: no Python with test/requirements.txt")
    set_tests_properties(${script} PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED")
  endif()
endforeach()
