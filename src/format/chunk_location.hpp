#pragma once

#include "format/block.hpp"

namespace slab {

// Says where a chunk is stored, or a block of a heap that has filters.
struct ChunkLocation {
  Address address = kNoAddress;  // This is kNoAddress if the chunk was never written.
  std::uint64_t nbytes = 0;
  std::uint32_t skipped_filters = 0;  // Bit i is set if filter i was not applied.

  [[nodiscard]] bool is_written() const { return address != kNoAddress; }
};

}  // namespace slab
