// A walk through a whole tree of a remote file would wait for a round trip at each node. So it asks
// for all of a node's children before it goes down to the first.
#pragma once

#include "format/container.hpp"

namespace slab {

// Brings `count` blocks into the file's cache, if the file is remote. The walk must then read the
// same ranges, with the same checksum. Damage is left for it to find.
void fetch_children_ahead(const Container& file, std::size_t count,
                          FunctionRef<BlockRange(std::size_t i)> range_of, const char* what,
                          Checksum checksum);

}  // namespace slab
