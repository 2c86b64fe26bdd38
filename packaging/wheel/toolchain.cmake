# Compiles for glibc 2.28 with the compilers that toolchain.sh installs, and finds no library of
# the machine that builds.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR $ENV{H5SLAB_WHEEL_PROCESSOR})
set(work $ENV{H5SLAB_WHEEL_WORK})
cmake_path(GET work PARENT_PATH top)
set(triple ${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu)

set(CMAKE_C_COMPILER ${work}/compilers/bin/${triple}-gcc)
set(CMAKE_CXX_COMPILER ${work}/compilers/bin/${triple}-g++)
set(CMAKE_CUDA_COMPILER ${work}/cuda/bin/nvcc)
set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})

set(CMAKE_FIND_ROOT_PATH ${work}/prefix ${work}/cuda ${work}/compilers/${triple}/sysroot)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)

foreach(language IN ITEMS C CXX)
  set(CMAKE_${language}_FLAGS_INIT "-ffunction-sections -fdata-sections -ffile-prefix-map=${top}=.")
endforeach()
# Systems of that age have too old a libstdc++. Hidden, this copy never meets the program's own.
foreach(kind IN ITEMS EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT
    "-static-libstdc++ -Wl,--exclude-libs,ALL,--gc-sections,--as-needed,-z,relro,-z,noexecstack")
endforeach()
