// What the GPU needs in order to decode chunks of the Blosc filter that are compressed with LZ4.
#pragma once

#include <optional>
#include <vector>

#include "codec/codec.hpp"
#include "codec/device/bit_layout.hpp"
#include "codec/device/lz4_job.hpp"

namespace slab {

// Returns whether the filter is Blosc with LZ4 or LZ4HC, and shuffles elements of this size or
// none.
bool is_blosc_lz4(const Filter& filter, std::size_t element_nbytes);

// Returns about how many bytes each LZ4 stream of a large chunk decodes to.
std::size_t expected_blosc_stream_nbytes(const Filter& filter);

// This is add_lz4_jobs() for Blosc.
std::optional<BlockPlanes> add_blosc_jobs(const ChunkInTransit& chunk, std::size_t element_nbytes,
                                          std::vector<Lz4Job>& jobs);

}  // namespace slab
