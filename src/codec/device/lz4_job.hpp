#pragma once

#include <cstdint>

#include "base/bytes.hpp"

namespace slab {

// Consecutive blocks, each behind 4 big-endian bytes for its encoded size. No byte outside the two
// buffers is read or written.
struct Lz4Job {
  const Byte* in;
  Byte* out;
  std::uint32_t in_nbytes;
  std::uint32_t out_nbytes;
  std::uint32_t block_nbytes;  // Decoded; the last may be shorter. 0: `in` is just to be copied.
  bool has_stored_blocks;      // One that did not shrink is not compressed.
};

}  // namespace slab
