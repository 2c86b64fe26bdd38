// These functions turn our types, spaces and creation options into libhdf5's.
#pragma once

#include "libhdf5/module.hpp"
#include "libhdf5/module/calls.hpp"

namespace slab {

// Returns the type with which to create a dataset, an attribute or a committed type.
Id to_libhdf5(const Datatype& type);

// Returns the memory type for Elements of this type.
Id to_memory_type(const Datatype& type);

Id to_libhdf5(const Extent& extent);

// Returns a space with this selection, which must be of points, or a product of forward slices.
Id to_libhdf5(const Extent& extent, const Selection& selection);

Id to_libhdf5(const Extent& extent, const StoredSelection& selection);

// Returns dataset creation properties, which borrow from the spec.
Id to_libhdf5(const DatasetSpec& spec);

// Returns the type's size as a header message. Fails if no message can hold it.
std::size_t stored_nbytes_of_type(hid_t type);

// Returns creation properties of this kind, for a group or a file.
Id group_creation(hid_t kind, Tracking tracking);

Id file_creation(const EditorOptions& options);

}  // namespace slab
