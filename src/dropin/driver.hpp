// These functions tell how libhdf5 reaches a dataset's file.
#pragma once

#include "dropin/hdf5_api.hpp"

namespace slab::hdf5 {

bool has_native_connector(const Api& api, Hid dataset);

// Returns whether the driver's handle is the descriptor of a regular file, as sec2's is. That of a
// driver for MPI is not, and asking involves no other rank.
bool has_descriptor(const Api& api, Hid dataset);

// Returns whether the file is on libhdf5's default driver. This copies the file's access list,
// which is collective if that holds a communicator.
bool has_sec2_driver(const Api& api, Hid file);

}  // namespace slab::hdf5
