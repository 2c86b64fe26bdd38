#pragma once

#include <vector>

#include "codec/codec.hpp"
#include "format/block.hpp"

namespace slab {

// In the order in which they were applied.
std::vector<Filter> parse_filters(const Block& message);

}  // namespace slab
