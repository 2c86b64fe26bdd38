#pragma once

#include "codec/pipeline.hpp"

namespace slab {

// Whether this build can apply every filter itself.
bool can_encode(const Pipeline& pipeline);

// Applies them all. The result is `chunk`, or lies in the scratch.
Bytes encode_chunk(const Pipeline& pipeline, Bytes chunk, CodecScratch& scratch);

}  // namespace slab
