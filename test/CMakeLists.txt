find_package(Catch2 REQUIRED)
find_package(ZLIB REQUIRED)
include(Catch)

set(H5SLAB_TEST_TAG "" CACHE STRING "Build only the test files that use this tag, such as threads")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS support/*.cpp fuzz/explore.cpp)
file(GLOB_RECURSE tests CONFIGURE_DEPENDS *_test.cpp)
foreach(test IN LISTS tests)
  file(STRINGS ${test} tagged REGEX "\\[${H5SLAB_TEST_TAG}\\]")
  if(NOT H5SLAB_TEST_TAG OR NOT tagged STREQUAL "")
    list(APPEND sources ${test})
  endif()
endforeach()
list(FILTER sources EXCLUDE REGEX "/catch2_main\\.cpp$")

# Only an exit code says that a test was skipped. Catch2 3 sets the first of these on every test,
# and pytest has another use for it.
set(cpp_skip_code 4)
set(python_skip_code 77)

add_library(h5slab_test_main OBJECT support/catch2_main.cpp)
target_include_directories(h5slab_test_main PUBLIC .)
target_link_libraries(h5slab_test_main PUBLIC Catch2::Catch2)
target_compile_definitions(h5slab_test_main PUBLIC
  CATCH2_MAJOR=${Catch2_VERSION_MAJOR} SKIP_EXIT_CODE=${cpp_skip_code})
# The tests wait on libhdf5 and the library, not on their own code; and UBSan doubles its compiling.
target_compile_options(h5slab_test_main PUBLIC -O0 -fno-sanitize=undefined)

add_executable(h5slab_outcome_samples project/outcome_samples.cpp)
target_link_libraries(h5slab_outcome_samples PRIVATE h5slab_test_main)
set_target_properties(h5slab_test_main h5slab_outcome_samples PROPERTIES UNITY_BUILD OFF)

add_executable(h5slab_tests ${sources})
target_link_libraries(h5slab_tests PRIVATE h5slab_test_main h5slab_objects h5slab_peer ZLIB::ZLIB)
target_compile_definitions(h5slab_tests PRIVATE DEFAULT_CORPUS="${PROJECT_SOURCE_DIR}/../shared/corpus")
h5slab_unify_by_folder(h5slab_tests)
# The exceptions: two hold the GPU's decoders, and the other sees every element of the corpus.
set_source_files_properties(support/codec/inflate_on_host.cpp support/codec/lz4_chunks.cpp support/spelling.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-O2;${H5SLAB_SANITIZE_FLAGS}")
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
set(properties SKIP_RETURN_CODE ${cpp_skip_code} TIMEOUT 1200 ENVIRONMENT HDF5_PLUGIN_PATH=${plugin_path})
catch_discover_tests(h5slab_tests TEST_SPEC "~[alone]" PROPERTIES ${properties})
if(H5SLAB_HAS_CUDA) # These take all of the GPU's memory.
  catch_discover_tests(h5slab_tests TEST_SPEC "[alone]" PROPERTIES ${properties} RUN_SERIAL ON)
  add_subdirectory(cuda/simulated)
endif()

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.py)
foreach(script IN LISTS scripts)
  set(obstacle "")
  if(NOT H5SLAB_TEST_PYTHON)
    set(obstacle "there is no Python with the packages of test/requirements.txt")
  elseif(H5SLAB_SANITIZE AND NOT script MATCHES "^(tools|codec)/")
    set(obstacle "only the command brings the sanitizer's runtime with it")
  elseif(NOT H5SLAB_BUILD_PYTHON AND script MATCHES "^python/|/accelerate_test")
    set(obstacle "built without the Python package")
  elseif(NOT TARGET h5slab_fortran AND script MATCHES "^fortran/")
    set(obstacle "built without the Fortran module")
  endif()
  if(obstacle)
    add_test(NAME ${script} COMMAND sh -c "echo \"SKIPPED: $0\" && exit ${python_skip_code}" ${obstacle})
  else()
    add_test(NAME ${script} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
      COMMAND ${H5SLAB_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider
              --skip-exit-code=${python_skip_code} ${script})
  endif()
  set_tests_properties(${script} PROPERTIES SKIP_RETURN_CODE ${python_skip_code} TIMEOUT 3600
    ENVIRONMENT "H5SLAB_BUILD=${PROJECT_BINARY_DIR};H5SLAB_HDF5_TOOLS=${H5SLAB_HDF5_TOOLS}")
endforeach()
