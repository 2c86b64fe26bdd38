// Format specification I.A, "This Document".
#pragma once

#include <cstdint>

#include "format/block.hpp"

namespace slab {

inline constexpr std::size_t kChecksumNbytes = 4;

// Returns Bob Jenkins's lookup3 hash with a seed of 0, which is the format's checksum and its hash
// of names.
std::uint32_t lookup3(Bytes data);

// Rejects `block` unless `stored` is the checksum of `covered`.
void verify_checksum(const Block& block, Bytes covered, std::uint32_t stored);

// Rejects a block that does not end in the checksum of the rest of it.
void verify_trailing_checksum(const Block& block);

}  // namespace slab
