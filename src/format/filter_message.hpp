// Format specification IV.A.2.l, "The Data Storage - Filter Pipeline Message".
#pragma once

#include <vector>

#include "codec/codec.hpp"
#include "format/block.hpp"

namespace slab {

// Returns the filters in the order in which a writer applies them.
std::vector<Filter> parse_filters(const Block& message);

}  // namespace slab
