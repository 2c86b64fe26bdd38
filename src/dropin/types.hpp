// These functions turn libhdf5's datatypes into ours, and tell on which conversions the two
// libraries agree.
#pragma once

#include "dropin/hdf5_api.hpp"
#include "types/datatype.hpp"

namespace slab::hdf5 {

TypePtr import_type(const Api& api, Hid type);

// Returns whether an element's bytes are all there is to it: it holds no variable-length data and
// no reference, which libhdf5 turns into pointers and handles.
bool is_self_contained(const Datatype& type);

// Returns whether every version of libhdf5 writes the same bytes as we do, whatever the stored
// values.
bool converts_alike(const Datatype& from, const Datatype& to);

}  // namespace slab::hdf5
