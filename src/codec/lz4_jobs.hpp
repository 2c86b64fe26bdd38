// Cuts a chunk of the LZ4, bitshuffle or Blosc filter into jobs that a GPU can decode side by side.
#pragma once

#include <optional>
#include <vector>

#include "codec/device/bit_layout.hpp"
#include "codec/device/lz4_job.hpp"

namespace slab {

struct Filter;

// Appends the jobs for a chunk of the filter with this number, and returns how they leave its
// elements, unless that is in order. It reads only the framing. Fails as "corrupt" if that is
// damaged, and as "unsupported" for an unusual chunk that only the host can decode.
std::optional<BlockPlanes> add_lz4_jobs(std::uint16_t filter_id, const ChunkInTransit& chunk,
                                        std::size_t element_nbytes, std::vector<Lz4Job>& jobs);

// Returns about how many jobs a chunk of this size gives, going by the filter's parameters.
std::size_t expected_lz4_jobs(const Filter& filter, std::size_t chunk_nbytes);

}  // namespace slab
