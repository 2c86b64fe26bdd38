// gather() calls these vector kernels, which are chosen at run time for the processor.
#pragma once

#include "simd/gather_arguments.hpp"

namespace slab {

// Gathers leading elements of an unlisted source into contiguous memory, and returns how many. That
// is 0 where vectors do not help. A swap of shuffled data is given as a negative byte step.
Index vector_gather(const GatherSource& source, Byte* out, Index count, Index size, Swap swap);

// Equal rows, whose elements are neighbours on both sides. The steps lead from row to row.
struct ShuffledRows {
  const Byte* from;
  std::ptrdiff_t from_step;
  std::ptrdiff_t byte_step;  // It means what it does in GatherSource.
  Byte* to;
  std::ptrdiff_t to_step;
  Index row_count;
  Index row_size;
};

// Unshuffles all the rows in one call, which short ones need. Returns false, and does nothing, if
// it has no vector code for them.
bool vector_unshuffle_rows(const ShuffledRows& rows, Index size);

}  // namespace slab
