// Format specification IV.A.2.b, "The Dataspace Message".
#pragma once

#include "format/block.hpp"
#include "select/space.hpp"

namespace slab {

Extent parse_dataspace(const Block& message);

}  // namespace slab
