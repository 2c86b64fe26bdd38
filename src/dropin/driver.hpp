// These functions tell how libhdf5 reaches a dataset's file.
#pragma once

#include "dropin/hdf5_api.hpp"

namespace slab::hdf5 {

bool has_native_connector(const Api& api, Hid dataset);

// Returns whether other ranks may have the file open together with this one. Asking involves none
// of them.
bool may_be_shared(const Api& api, Hid dataset);

// These are intents. Any other is for SWMR.
inline constexpr unsigned kReadOnly = 0;
inline constexpr unsigned kReadWrite = 1;
unsigned intent_of(const Api& api, Hid file);

// Returns whether the file is on libhdf5's default driver. This copies the file's access list,
// which is collective if that holds a communicator.
bool has_sec2_driver(const Api& api, Hid file);

}  // namespace slab::hdf5
