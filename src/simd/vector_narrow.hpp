#pragma once

#include "base/bytes.hpp"
#include "select/shape.hpp"

namespace slab {

// Turns little-endian doubles into floats as libhdf5's own routine does, which rounds ties away
// from zero and sets all of a NaN's mantissa. Returns false if any result is subnormal, in the
// greatest binade, or out of range. That routine has quirks there, so the caller must convert them
// all again.
bool narrow_rounding_away(const Byte* doubles, Byte* floats, Index count);

}  // namespace slab
