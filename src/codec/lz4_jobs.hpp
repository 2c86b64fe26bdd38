// Cuts a chunk of the LZ4 or the bitshuffle filter into jobs that a GPU can decode side by side.
#pragma once

#include <vector>

#include "codec/device/bit_layout.hpp"
#include "codec/device/lz4_job.hpp"

namespace slab {

struct Filter;

// A job takes at least this much of the decoded chunk, and a chunk gives at most this many.
inline constexpr std::size_t kMinLz4JobNbytes = 32768;
inline constexpr std::size_t kMaxLz4JobsPerChunk = 1025;

// The host reads such a chunk's framing, while its jobs point to a copy that the GPU can reach.
struct ChunkInTransit {
  Bytes stored;      // These lie in host memory. They are less than 4 GiB, and so is `out`.
  const Byte* in;    // The jobs will find the same bytes here.
  MutableBytes out;  // The jobs will decode the whole chunk into this. The host does not touch it.
};

// Both append the jobs. They read only the framing, and fail as "corrupt" if that is damaged.
void add_lz4_jobs(const ChunkInTransit& chunk, std::vector<Lz4Job>& jobs);
BitPlanes add_bitshuffle_jobs(const ChunkInTransit& chunk, std::size_t element_nbytes,
                              std::vector<Lz4Job>& jobs);

// Returns about how many jobs a chunk of this size gives, going by the filter's parameters.
std::size_t expected_lz4_jobs(const Filter& filter, std::size_t chunk_nbytes);

}  // namespace slab
