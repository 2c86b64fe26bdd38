// A chunk of the LZ4 or the bitshuffle filter, cut into jobs that can be decoded side by side.
#pragma once

#include <vector>

#include "codec/device/bit_layout.hpp"
#include "codec/device/lz4_job.hpp"

namespace slab {

struct Filter;

// A job takes at least this much of the decoded chunk, and a chunk gives at most so many.
inline constexpr std::size_t kMinLz4JobNbytes = 32768;
inline constexpr std::size_t kMaxLz4JobsPerChunk = 1025;

struct ChunkInTransit {
  Bytes stored;      // In host memory. It is less than 4 GiB, and so is `out`.
  const Byte* in;    // Where the jobs will find the same bytes.
  MutableBytes out;  // For the whole decoded chunk. It is not touched here.
};

// Both append the jobs. They read only the framing, and fail as "corrupt" if that is damaged.
void add_lz4_jobs(const ChunkInTransit& chunk, std::vector<Lz4Job>& jobs);
BitPlanes add_bitshuffle_jobs(const ChunkInTransit& chunk, std::size_t element_nbytes,
                              std::vector<Lz4Job>& jobs);

// About how many a chunk of this size gives, going by the filter's parameters.
std::size_t expected_lz4_jobs(const Filter& filter, std::size_t chunk_nbytes);

}  // namespace slab
