#pragma once

#include <algorithm>
#include <cstdint>

#include "base/bytes.hpp"

namespace slab {

// A job is to decode consecutive LZ4 blocks, each behind 4 bytes for its encoded size.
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
  bool has_little_endian_sizes = false;
};

// The host reads a chunk's framing, while its jobs point to a copy that the GPU can reach.
struct ChunkInTransit {
  Bytes stored;      // These lie in host memory. They are less than 4 GiB, and so is `out`.
  const Byte* in;    // The jobs will find the same bytes here.
  MutableBytes out;  // The jobs will decode the whole chunk into this. The host does not touch it.
};

inline constexpr std::size_t kMaxLz4JobsPerChunk = 513;

// Returns how much of a chunk of this size a job takes at least, unless the chunk ends first.
constexpr std::size_t least_lz4_job_nbytes(std::size_t chunk_nbytes) {
  return std::max<std::size_t>(32768, (chunk_nbytes - 1) / (kMaxLz4JobsPerChunk - 1) + 1);
}

// Returns the most jobs that a chunk of this size gives. One is for what follows the whole blocks.
constexpr std::size_t most_lz4_jobs(std::size_t chunk_nbytes) {
  return (chunk_nbytes - 1) / least_lz4_job_nbytes(chunk_nbytes) + 2;
}

}  // namespace slab
