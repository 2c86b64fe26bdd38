# The library on four simulated GPUs. The simulation's definitions come before those of CUDA's runtime.
add_executable(h5slab_simulated_gpu_tests
  runtime.cpp ../host_program_test.cpp ../../support/testing.cpp ../../support/zoo.cpp)
if(Catch2_VERSION VERSION_LESS 3)
  target_sources(h5slab_simulated_gpu_tests PRIVATE ../../support/catch2_main.cpp)
  set_source_files_properties(../../support/catch2_main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
foreach(property LINK_LIBRARIES COMPILE_DEFINITIONS COMPILE_OPTIONS)
  get_target_property(value h5slab_tests ${property})
  set_property(TARGET h5slab_simulated_gpu_tests PROPERTY ${property} ${value})
endforeach()
set_source_files_properties(../host_program_test.cpp PROPERTIES COMPILE_DEFINITIONS H5SLAB_SIMULATED_GPUS)
target_link_options(h5slab_simulated_gpu_tests PRIVATE LINKER:--allow-multiple-definition)
catch_discover_tests(h5slab_simulated_gpu_tests TEST_PREFIX "simulated: " PROPERTIES ${properties})
