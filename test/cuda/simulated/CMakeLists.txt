# The library on four simulated GPUs. The simulation's definitions come before those of CUDA's runtime,
# and its kernels before the library's.
add_library(h5slab_simulated_kernels OBJECT kernels.cpp)
target_link_libraries(h5slab_simulated_kernels PRIVATE h5slab_objects PUBLIC ZLIB::ZLIB)
add_executable(h5slab_simulated_gpu_tests
  runtime.cpp ../decode_queue_test.cpp ../downloads_test.cpp ../host_program_test.cpp
  ../live_reads_test.cpp
  ../../support/codec/lz4_chunks.cpp ../../support/device_reads.cpp ../../support/testing.cpp
  ../../support/zoo.cpp)
target_link_libraries(h5slab_simulated_gpu_tests PRIVATE
  h5slab_test_main h5slab_simulated_kernels h5slab_objects h5slab_peer)
target_compile_definitions(h5slab_simulated_gpu_tests PRIVATE H5SLAB_SIMULATED_GPUS)
target_link_options(h5slab_simulated_gpu_tests PRIVATE LINKER:--allow-multiple-definition)
if(TARGET h5slab_module)
  add_dependencies(h5slab_simulated_gpu_tests h5slab_module)
endif()
catch_discover_tests(h5slab_simulated_gpu_tests TEST_PREFIX simulated: PROPERTIES ${properties})
