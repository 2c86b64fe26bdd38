// Intersects numbered boxes, by arithmetic.
//
// Along one axis, slices with gaps repeat together with a period that is the least common multiple
// of their strides. So their common coordinates are a few runs, each with a loop over the periods.
// Take 1, 4, 7, ... 97 and 0, 2, 4, ... 98. The period is 6, in which they share one coordinate:
//
//     4, 10, 16, ... 94    ordinals 1, 3, 5, ... in the first, and 2, 5, 8, ... in the second
//
// The boxes share every combination of one such run from each axis.
#pragma once

#include "select/numbered_box.hpp"

namespace slab {

// Visits patterns that cover the elements which all the boxes share. `within` may be null. The
// chunk side of a pattern has the ordinals of `a`, which may fall, and the memory side those of
// `b`. No two of its loops are merged, so each moves along a single axis.
void for_each_shared_pattern(const NumberedBox& a, const NumberedBox& b, const NumberedBox* within,
                             PatternVisitor visit);

// Returns the first coordinate of the slice that is at least `from`, as if it went on for ever.
Index next_coordinate(const Slice& slice, Index from);

}  // namespace slab
