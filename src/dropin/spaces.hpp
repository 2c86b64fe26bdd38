// These functions turn libhdf5's dataspaces into ours.
#pragma once

#include "dropin/hdf5_api.hpp"
#include "select/space.hpp"

namespace slab::hdf5 {

Shape shape_of(const Api& api, Hid space);

struct ImportedSpace {
  Space space;
  // H5Soffset_simple gave it an offset, by which the selection has been moved.
  bool has_offset = false;
};

// Fails if the selection leaves the shape.
ImportedSpace import_space(const Api& api, Hid space);

// Returns how many elements lie from the start of the call's buffer through the last selected one.
Index reach_of(const Api& api, const ReadCall& call);

}  // namespace slab::hdf5
