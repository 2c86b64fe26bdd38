#pragma once

#include <optional>
#include <vector>

#include "select/selection.hpp"

namespace slab {

// These are `count` runs of `length` ordinals each, whose beginnings lie `step` apart.
struct OrdinalRuns {
  Index first;
  Index length;
  Index step;
  Index count;
};

struct ChunkPart {
  Selection selection;
  std::vector<OrdinalRuns> ordinals;  // They are those in the whole, in the part's own order.
};

// Cuts a selection into parts of at most `max_size` elements. Those of a product of slices share no
// chunk if one chunk's elements fit, even where a layer of chunks does not. An element that is
// selected more than once comes in the same order as in the whole.
class ChunkParts {
 public:
  // Borrows the selection and both shapes.
  ChunkParts(const Selection& whole, Coordinates shape, Coordinates chunk_shape, Index max_size);

  std::optional<ChunkPart> next();

 private:
  [[nodiscard]] ChunkPart next_box(const Product& product);

  const Selection& whole_;
  Coordinates shape_;
  Coordinates chunk_shape_;
  Index max_size_;
  Index done_ = 0;

  // A product is cut along its first axes. These have an entry for each of those.
  Shape most_;
  Shape place_;
};

}  // namespace slab
