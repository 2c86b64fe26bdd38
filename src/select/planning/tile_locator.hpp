#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/divisor.hpp"
#include "select/grid.hpp"

namespace slab {

// A TileLocator finds where listed elements lie in a grid. It numbers the tiles in row-major order
// across all chunks.
class TileLocator {
 public:
  // `axes` has the grid for each axis of `shape`.
  TileLocator(Coordinates shape, std::span<const GridAxis> axes);

  [[nodiscard]] Index tile_count() const { return tile_count_; }

  // Returns the coordinates of the chunk that a tile lies in.
  [[nodiscard]] Shape chunk_of(Index tile) const;

  // Calls visit(i, tile) for each i of `places`, in order. offset_at(i) returns a row-major offset
  // into the shape, and may be called ahead of the visits.
  template <class OffsetAt, class Visit>
  void for_each_tile(Interval places, OffsetAt offset_at, Visit visit) const {
    for_each<false>(places, offset_at, [&](Index i, const Batch& batch, Index in_batch) {
      visit(i, batch.tiles[in_batch]);
    });
  }

  // Does the same, but calls visit(i, tile, offset in the chunk).
  template <class OffsetAt, class Visit>
  void for_each_position(Interval places, OffsetAt offset_at, Visit visit) const {
    for_each<true>(places, offset_at, [&](Index i, const Batch& batch, Index in_batch) {
      visit(i, batch.tiles[in_batch], batch.chunk_offsets[in_batch]);
    });
  }

 private:
  struct Axis {
    GridAxis grid;
    Divisor extent;
    Divisor chunk_extent;
    Divisor tile_extent;
    Index tile_count;
    Index tile_step;  // The next tile along this axis has a number that is greater by this.
  };

  // Elements are located in batches, an axis at a time, so that its numbers stay in registers.
  static constexpr Index kBatchSize = 250;
  struct Batch {
    std::array<Index, kBatchSize> offsets;
    std::array<Index, kBatchSize> tiles;
    std::array<Index, kBatchSize> chunk_offsets;
  };

  template <bool WantsChunkOffsets, class OffsetAt, class Visit>
  void for_each(Interval places, const OffsetAt& offset_at, const Visit& visit) const {
    Batch batch;
    for (Index first = places.begin; first < places.end; first += kBatchSize) {
      const Index count = std::min(kBatchSize, places.end - first);
      for (Index i = 0; i < count; ++i) batch.offsets[i] = offset_at(first + i);
      WantsChunkOffsets ? find_positions(batch, count) : find_tiles(batch, count);
      for (Index i = 0; i < count; ++i) visit(first + i, batch, i);
    }
  }

  // These use up the batch's offsets.
  void find_tiles(Batch& batch, Index count) const;
  void find_positions(Batch& batch, Index count) const;
  template <bool WantsChunkOffsets>
  void locate(Batch& batch, Index count) const;

  std::vector<Axis> axes_;  // The last axis comes first.
  Index tile_count_ = 1;
};

}  // namespace slab
