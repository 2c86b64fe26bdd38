# A whole Fortran project that uses an installed h5slab:
#
#     cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
#
# Or without CMake:
#
#     gfortran time_steps.f90 $(pkg-config --cflags --libs h5slab_fortran)
cmake_minimum_required(VERSION 3.25)
project(time_steps LANGUAGES Fortran)

find_package(h5slab REQUIRED)

add_executable(time_steps time_steps.f90)
target_link_libraries(time_steps PRIVATE h5slab::fortran)
