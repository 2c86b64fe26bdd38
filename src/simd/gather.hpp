// gather() is the copy at the bottom of every read.
#pragma once

#include "simd/gather_arguments.hpp"

namespace slab {

// Copies `count` elements of `size` bytes, unshuffling and swapping them on the way. It reads
// nothing before the first element or after the last, and writes only the elements. No alignment is
// needed.
void gather(const GatherSource& source, const GatherTarget& target, Index count, Index size,
            Swap swap = Swap::no);

// Shuffles `count` contiguous elements of `size` bytes: `out` gets byte 0 of each, then byte 1 and
// so on.
void split_into_planes(const Byte* in, Byte* out, Index count, Index size);

}  // namespace slab
