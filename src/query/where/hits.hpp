#pragma once

#include <span>
#include <vector>

#include "query/table.hpp"

namespace slab {

// The hits of one run of tiles, in the order of the tiles.
struct PartialHits {
  std::vector<Index> indices;
  // It holds the elements of each projection that is picked.
  std::vector<std::vector<Byte>> picked;

  // A sequence of hits starts at each of these places. No other tile's hits can fall into a
  // sequence.
  std::vector<Index> sequence_starts;
};

// The hits of a whole scan, in ascending order of their indices.
struct Hits {
  Index count = 0;
  Buffer indices{};
  std::vector<Buffer> picked{};
};

// Joins the partial hits, which may come in any order, and frees each as soon as it is copied.
Hits put_in_order(std::vector<PartialHits> finds, std::span<const Projection> picks);

}  // namespace slab
