find_package(CLI11 2 REQUIRED)

# All but main(), so that the tests can call the parts.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(h5slab_tools STATIC ${sources})
target_include_directories(h5slab_tools PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(h5slab_tools PUBLIC fmt::fmt)

add_executable(h5slab_command main.cpp)
target_link_libraries(h5slab_command PRIVATE h5slab_tools h5slab::h5slab CLI11::CLI11)
set_target_properties(h5slab_command PROPERTIES OUTPUT_NAME h5slab)
