// What a mapping of a new virtual dataset must satisfy. libhdf5 has the same rules, but it checks
// some only after it has changed its list of mappings, and then it may crash.
#pragma once

#include "format/dataset/virtual_sources.hpp"

namespace slab {

// Fails unless a virtual dataset of this extent can have the mapping.
void require_valid_mapping(const VirtualMapping& mapping, const Extent& extent);

}  // namespace slab
