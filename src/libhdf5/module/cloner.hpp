// H5Ocopy files some of the metadata in libhdf5's cache under the wrong object. If that object is
// deleted and a later clone gets its address, libhdf5 1.10 fails halfway, and crashes when the file
// is closed. So the cache is emptied between a deletion and the next clone.
#pragma once

#include <string>

#include "libhdf5/module/calls.hpp"

namespace slab {

// Both fail as "unsupported". The first needs all objects closed.
void empty_metadata_cache(hid_t file);
haddr_t clone_into(hid_t source, hid_t group, const std::string& name, hid_t link_creation);

}  // namespace slab
