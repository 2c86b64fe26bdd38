#pragma once

#include <cstdint>

#include "base/bytes.hpp"

namespace slab {

// A job is to decode consecutive LZ4 blocks, each behind 4 big-endian bytes for its encoded size.
// No byte outside the two buffers is read or written.
struct Lz4Job {
  const Byte* in;
  Byte* out;
  std::uint32_t in_nbytes;
  std::uint32_t out_nbytes;
  // A block decodes to this many bytes, and the last to at most that. If this is 0, `in` is just to
  // be copied.
  std::uint32_t block_nbytes;
  bool has_stored_blocks;  // If this is set, a block that did not shrink is stored as it is.
};

}  // namespace slab
