// The write pipeline locates each chunk, reads its old elements if some are kept, scatters the new
// ones into it, and passes it to the write cache or the chunk store.
//
// Storing changes the chunk index, so pieces go in waves. Each wave is located on one thread while
// the index stands still, and then written on all.
#pragma once

#include "read/read.hpp"
#include "write/scatter.hpp"
#include "write/session/writer.hpp"

namespace slab {

// The dataset's elements must have a fixed size, and the selection must not be empty.
void write_pieces(const Object& dataset, const Scatter& scatter, const Space& file_space,
                  const WorkOptions& options);

}  // namespace slab
