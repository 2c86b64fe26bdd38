# libhdf5 is the peer: it writes the files, and gives the values and times to compare with.
add_library(h5slab_peer STATIC hdf5.cpp temporary_folder.cpp)
target_include_directories(h5slab_peer PUBLIC ..)
target_include_directories(h5slab_peer SYSTEM PUBLIC ${HDF5_C_INCLUDE_DIRS} ${HDF5_INCLUDE_DIRS})
target_link_libraries(h5slab_peer PUBLIC HDF5::HDF5)
