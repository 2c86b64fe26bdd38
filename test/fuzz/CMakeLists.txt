# docs/testing.md says how to run these.
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.cpp)
foreach(source IN LISTS fuzzers)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source} explore.cpp)
  target_include_directories(${name} PRIVATE ..)
  target_link_libraries(${name} PRIVATE h5slab_objects)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
