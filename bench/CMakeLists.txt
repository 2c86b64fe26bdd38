find_package(ZLIB REQUIRED)

add_library(h5slab_bench_data STATIC data.cpp)
target_include_directories(h5slab_bench_data PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(h5slab_bench_data PUBLIC h5slab::h5slab h5slab_peer fmt::fmt PRIVATE ZLIB::ZLIB Threads::Threads)

add_executable(h5slab_demo demo.cpp ../tools/common/text.cpp)
target_link_libraries(h5slab_demo PRIVATE h5slab_bench_data)
if(H5SLAB_ONLY_DEMO)
  return()
endif()

add_executable(h5slab_live_bench live.cpp)
target_link_libraries(h5slab_live_bench PRIVATE h5slab_bench_data)

find_package(benchmark REQUIRED)
add_executable(h5slab_bench main.cpp harness.cpp host_cases.cpp write_cases.cpp command_cases.cpp
  sweep_cases.cpp scale_cases.cpp write_sweep/job.cpp write_sweep/structure_jobs.cpp
  write_sweep/element_jobs.cpp)
target_link_libraries(h5slab_bench PRIVATE h5slab_bench_data benchmark::benchmark)
if(H5SLAB_HAS_CUDA)
  add_executable(h5slab_device_matrix device/device_matrix.cpp device/matrix_data.cpp)
  target_link_libraries(h5slab_device_matrix PRIVATE h5slab_bench_data CUDA::cudart_static)
endif()
target_compile_definitions(h5slab_bench PRIVATE
  H5SLAB_COMMAND="$<TARGET_FILE:h5slab_command>" HDF5_TOOLS="${H5SLAB_HDF5_TOOLS}")
add_dependencies(h5slab_bench h5slab_command)
if(TARGET h5slab_libdeflate)
  target_sources(h5slab_bench PRIVATE bare_loop.cpp)
  target_link_libraries(h5slab_bench PRIVATE h5slab_libdeflate)
endif()
if(H5SLAB_HAS_CUDA AND TARGET h5slab_libdeflate)
  target_sources(h5slab_bench PRIVATE device/device_cases.cpp device/device_query_cases.cpp device/flat_stride.cu)
  target_compile_definitions(h5slab_bench PRIVATE H5SLAB_WITH_CUDA)
  target_link_libraries(h5slab_bench PRIVATE CUDA::cudart_static)

  # The shared library hides the inflate kernel, so its cases get a copy.
  target_sources(h5slab_bench PRIVATE device/inflate_cases.cpp ../src/cuda/kernels/inflate_kernel.cu)
  target_include_directories(h5slab_bench PRIVATE ../src)
  target_compile_options(h5slab_bench PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
  find_package(nvcomp 5 QUIET)
  if(nvcomp_FOUND)
    target_compile_definitions(h5slab_bench PRIVATE H5SLAB_WITH_NVCOMP)
    target_link_libraries(h5slab_bench PRIVATE nvcomp::nvcomp)
  endif()
endif()
