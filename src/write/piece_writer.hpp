// The write pipeline: locate, read the old elements where some are kept, scatter, encode, store.
//
// Storing changes the chunk index, so pieces go in waves. Each wave is located on one thread while
// the index stands still, and then written on all.
#pragma once

#include "read/read.hpp"
#include "write/scatter.hpp"
#include "write/writer.hpp"

namespace slab {

// For a dataset whose elements have a fixed size. The selection is not empty.
void write_pieces(const Object& dataset, const Scatter& scatter, const Space& file_space,
                  const WorkOptions& options);

}  // namespace slab
