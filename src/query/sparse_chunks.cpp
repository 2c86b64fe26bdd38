#include "query/sparse_chunks.hpp"

#include <cmath>
#include <numbers>

namespace slab {

Index sampled_number(int sample, Index count) {
  const double share = std::fmod((sample + 1) * std::numbers::phi, 1.0);
  return static_cast<Index>(share * static_cast<double>(count));
}

void list_written_chunks(const Dataset& dataset, Index tile_count,
                         FunctionRef<void(Coordinates chunk)> visit) {
  // Listing this many chunks of an index takes about as long as reading one unwritten tile.
  constexpr Index kChunksListedPerTile = 16;
  const Index most = saturating_multiply(tile_count, kChunksListedPerTile);
  Index count = 0;
  const auto add = [&](Coordinates chunk) {
    if (count++ == most) fail(Cause::limit, "more than {} chunks are written", most);
    visit(chunk);
  };
  dataset.for_each_dirty_chunk(add);
  dataset.for_each_chunk([&](Coordinates chunk, const ChunkLocation& location) {
    if (location.is_written()) add(chunk);
  });
}

}  // namespace slab
