// gather() calls these vector kernels, which are chosen at run time for the processor.
#pragma once

#include "simd/gather_arguments.hpp"

namespace slab {

// Gathers leading elements of an unlisted source into contiguous memory, and returns how many. That
// is 0 where vectors do not help. A swap of shuffled data is given as a negative byte step.
Index vector_gather(const GatherSource& source, Byte* out, Index count, Index size, Swap swap);

}  // namespace slab
