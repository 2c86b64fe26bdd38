// Filter 6 stores each number's distance from the chunk's minimum, in as few bits as the greatest
// needs. Floats are first rounded to a number of decimals. The format specification only names the
// filter, so we follow libhdf5's H5Zscaleoffset.c.
#pragma once

#include "codec/filter_parameters.hpp"

namespace slab {

// A chunk starts with its bits per number, the size of its minimum, and the minimum.
inline constexpr std::size_t kScaleOffsetHeaderNbytes = 21;

// This is the filter's Codec::encode. It gives libhdf5's bytes wherever those keep the values.
// Where libhdf5 would spoil them, it takes more bits than were asked for, or else declines.
Bytes encode_scale_offset(const Filter& filter, Bytes in, MutableBytes out);

// Returns whether libhdf5's own encoder would do as well with this chunk.
bool libhdf5_can_scale(const Filter& filter, Bytes chunk);

}  // namespace slab
