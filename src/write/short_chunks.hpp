// An edge chunk may be short: its stream ends after the last element that lies within the dataset
// (see Pipeline::decode). It must be completed before the dataset grows over its end, and before
// libhdf5 filters it anew, which would overrun its buffer.
#pragma once

#include "select/plan.hpp"
#include "write/session/writer.hpp"

namespace slab {

// These store short chunks again, whole. They leave a chunk that cannot be decoded as it is.
void complete_short_chunks(const Object& dataset, const PieceList& pieces);
void complete_short_chunks_for_resize(const Object& dataset, const Shape& wanted);

}  // namespace slab
