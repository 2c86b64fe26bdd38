// These turn what a caller asks of a new dataset into what the file gets.
#pragma once

#include "write/session/editor.hpp"

namespace slab {

// Chooses what was left open, and fails unless the rest goes together. Unless the spec says
// otherwise, the layout is chunked if it has a chunk shape, a filter or room to grow.
void complete_spec(DatasetSpec& spec);

// Returns the type as a file gets it. Complex numbers become the compound that h5py uses, which
// every version of libhdf5 reads.
TypePtr type_to_store(const TypePtr& type);

}  // namespace slab
