#pragma once

#include "codec/pipeline/pipeline.hpp"
#include "types/number_format.hpp"

namespace slab {

struct EncodedChunk {
  Bytes bytes;
  std::uint32_t skipped_filters;
};

// Returns whether this build can apply every filter itself.
bool can_encode(const Pipeline& pipeline);

// Applies each filter that this build can, and that keeps the chunk's values. The others are marked
// as skipped. The resulting bytes are those of `chunk`, or lie in the scratch. `format` is empty
// unless the elements are numbers.
EncodedChunk encode_chunk(const Pipeline& pipeline, const NumberFormat& format, Bytes chunk,
                          CodecScratch& scratch);

}  // namespace slab
