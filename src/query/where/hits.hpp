#pragma once

#include <span>
#include <vector>

#include "query/table.hpp"

namespace slab {

// What one run of tiles gave, in the order of the tiles.
struct PartialHits {
  std::vector<Index> indices;
  std::vector<std::vector<Byte>> picked;  // Elements, for each projection that the scan picks.

  // Where each sequence of hits starts that no other tile's hits can fall into.
  std::vector<Index> sequence_starts;
};

// The same for a whole scan, in ascending order.
struct Hits {
  Index count = 0;
  Buffer indices{};
  std::vector<Buffer> picked{};
};

// It frees the finds as it goes.
Hits put_in_order(std::vector<PartialHits> finds, std::span<const Projection> picks);

}  // namespace slab
