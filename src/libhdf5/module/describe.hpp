// Our types, spaces and creation options, as libhdf5's.
#pragma once

#include "libhdf5/module.hpp"
#include "libhdf5/module/calls.hpp"

namespace slab {

// Set when the module is loaded.
extern ModuleHost module_host;

// What has a variable part must be laid out as Elements are.
Id to_libhdf5(const Datatype& type);

Id to_libhdf5(const Extent& extent);

// With a selection of `count` elements.
Id to_libhdf5(const Extent& extent, const Selection& selection, Index count);

// Dataset creation properties.
Id to_libhdf5(const DatasetSpec& spec, hid_t type);

// For group or file creation properties.
void track_creation_order(hid_t creation);

}  // namespace slab
