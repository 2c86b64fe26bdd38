#pragma once

#include "select/space.hpp"

namespace slab {

// About as long on every axis, and of at most 1 MiB: that decodes in the second-level cache, and
// makes the cost of a chunk negligible. A dataset that may stay small gets smaller ones.
Shape choose_chunk_shape(const Extent& extent, Index element_nbytes);

}  // namespace slab
