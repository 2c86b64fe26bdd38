// The GPU's decoder needs these facts about the bitshuffle filter. bitshuffle.cpp has its codec.
#pragma once

#include <cstddef>

#include "codec/codec.hpp"

namespace slab {

// Returns whether the filter is bitshuffle with LZ4, for elements of this size.
bool is_bitshuffle_lz4(const Filter& filter, std::size_t element_nbytes);

// Returns the number of elements in a block: `given`, or the filter's default if that is 0. Fails
// as "corrupt" unless a chunk can be cut that way.
std::size_t bitshuffle_block_size(std::size_t given, std::size_t element_nbytes,
                                  std::size_t chunk_nbytes);

}  // namespace slab
