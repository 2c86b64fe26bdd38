// What queries share to skip the chunks of a sparse dataset that were never written.
#pragma once

#include "file/dataset.hpp"

namespace slab {

// So many look-ups tell whether a selection is sparse.
inline constexpr int kSparsenessSamples = 16;

// Returns which of `count` things a sample is. The samples step by the golden ratio, so that no
// regular layout meets them all.
Index sampled_number(int sample, Index count);

// Visits the chunks that are stored or wait to be, and some perhaps twice. Fails as "limit" once
// that has taken as long as reading `tile_count` unwritten tiles would.
void list_written_chunks(const Dataset& dataset, Index tile_count,
                         FunctionRef<void(Coordinates chunk)> visit);

}  // namespace slab
