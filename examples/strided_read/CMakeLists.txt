# A whole project that uses an installed h5slab:
#
#     cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
#
# Or without CMake:
#
#     cc every_tenth.c $(pkg-config --cflags --libs h5slab)
cmake_minimum_required(VERSION 3.25)
project(strided_read LANGUAGES C CXX)

find_package(h5slab REQUIRED)

add_executable(every_tenth every_tenth.c)
target_link_libraries(every_tenth PRIVATE h5slab::h5slab)

add_executable(every_tenth_on_gpu every_tenth_on_gpu.cpp)
target_compile_features(every_tenth_on_gpu PRIVATE cxx_std_20)
target_link_libraries(every_tenth_on_gpu PRIVATE h5slab::h5slab)
