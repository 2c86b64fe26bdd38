// Some filters take a chunk for numbers. Given other bytes, or numbers that they have no way to
// hold, they lose far more than was asked for, and report nothing.
#pragma once

#include "codec/pipeline/pipeline.hpp"
#include "types/number_format.hpp"

namespace slab {

// Returns whether there is any chunk that libhdf5 would spoil with these filters.
bool may_spoil(const Pipeline& pipeline);

// Returns whether libhdf5 would spoil this chunk. `format` is empty unless the elements are
// numbers.
bool would_spoil(const Pipeline& pipeline, const NumberFormat& format, Bytes chunk);

// Returns whether our encoder of a lossy filter may be given this chunk.
bool suits_own_encoder(const Filter& filter, const NumberFormat& format, Bytes chunk);

}  // namespace slab
