find_package(CLI11 2 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(PNG 1.6.22 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(h5slab_command ${sources})
target_include_directories(h5slab_command PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(h5slab_command PRIVATE
  h5slab::h5slab fmt::fmt CLI11::CLI11 nlohmann_json::nlohmann_json PNG::PNG Threads::Threads
  ${CMAKE_DL_LIBS})
set_target_properties(h5slab_command PROPERTIES OUTPUT_NAME h5slab)
add_dependencies(h5slab_command h5slab_preload)
h5slab_unify_by_folder(h5slab_command)

# These two wrap large header-only libraries, which take long to optimize and gain nothing by it.
set_source_files_properties(common/command_line.cpp common/json.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-O0;-fno-sanitize=undefined")
