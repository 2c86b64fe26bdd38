// libhdf5's dataspaces as ours.
#pragma once

#include "dropin/hdf5_api.hpp"
#include "select/space.hpp"

namespace slab::hdf5 {

Shape shape_of(const Api& api, Hid space);

struct ImportedSpace {
  Space space;
  bool has_offset = false;  // From H5Soffset_simple. The selection has been moved by it.
};

// Fails if the selection leaves the shape.
ImportedSpace import_space(const Api& api, Hid space);

// From the start of the call's buffer to its last selected element, in elements.
Index reach_of(const Api& api, const ReadCall& call);

}  // namespace slab::hdf5
