// Our types, spaces and creation options, as libhdf5's.
#pragma once

#include "libhdf5/module.hpp"
#include "libhdf5/module/calls.hpp"

namespace slab {

// Set when the module is loaded.
extern ModuleHost module_host;

// For something to be created with.
Id to_libhdf5(const Datatype& type);

// For Elements of this type.
Id to_memory_type(const Datatype& type);

Id to_libhdf5(const Extent& extent);

// The selection is of points, or a product of forward slices.
Id to_libhdf5(const Extent& extent, const Selection& selection);

Id to_libhdf5(const Extent& extent, const StoredSelection& selection);

// Dataset creation properties. They borrow from the spec.
Id to_libhdf5(const DatasetSpec& spec);

// Creation properties of this kind, for a link or an attribute.
Id with_encoding_of(const std::string& name, hid_t kind);

// As a message in a file. It fails unless that fits.
std::size_t stored_nbytes_of_type(hid_t type);

// For group or file creation properties.
void track_creation_order(hid_t creation);

}  // namespace slab
