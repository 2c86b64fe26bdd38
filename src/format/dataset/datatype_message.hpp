// Format specification IV.A.2.d, "The Datatype Message".
#pragma once

#include "format/block.hpp"
#include "types/datatype.hpp"

namespace slab {

// Fails with "limit" if types are nested more than `max_nesting` deep.
TypePtr parse_datatype(const Block& message, int max_nesting);

}  // namespace slab
