// libhdf5 has no call that runs a filter on a buffer. So one chunk is wrapped in a capsule: the
// image of a tiny HDF5 file, whose dataset "x" has that chunk and two filters. The second is the
// one to undo; the first captures the result, and passes one byte on.
//
// That way libhdf5 never parses the user's file, and the rest of the read stays ours.
#pragma once

#include <vector>

#include "codec/codec.hpp"

namespace slab {

std::vector<Byte> make_filter_capsule(const Filter& filter, Bytes chunk);

}  // namespace slab
