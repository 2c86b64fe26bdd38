#include "select/planning/tile_locator.hpp"

#include <algorithm>

namespace slab {

TileLocator::TileLocator(Coordinates shape, std::span<const GridAxis> axes) {
  axes_.reserve(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const GridAxis& grid = axes[axis];
    axes_.push_back({grid, Divisor(shape[axis]), Divisor(grid.chunk_extent),
                     Divisor(grid.tile_extent), grid.tile_at(shape[axis] - 1) + 1, tile_count_});
    tile_count_ *= axes_.back().tile_count;
  }
}

Shape TileLocator::chunk_of(Index tile) const {
  Shape chunk(axes_.size(), 0);
  for (std::size_t i = axes_.size(); const Axis& axis : axes_) {
    const Index outer = --i == 0 ? 0 : quotient(tile, axis.tile_count);
    chunk[i] = axis.grid.tile(tile - outer * axis.tile_count).chunk;
    tile = outer;
  }
  return chunk;
}

template <bool WantsChunkOffsets>
void TileLocator::locate(Batch& batch, Index count) const {
  std::fill_n(batch.tiles.begin(), count, 0);
  if (WantsChunkOffsets) std::fill_n(batch.chunk_offsets.begin(), count, 0);
  for (std::size_t left = axes_.size(); left > 0; --left) {
    const Axis axis = axes_[axes_.size() - left];  // No store can change a copy.
    const GridAxis& grid = axis.grid;
    for (Index i = 0; i < count; ++i) {
      Index coordinate = batch.offsets[i];
      if (left > 1) {
        batch.offsets[i] = axis.extent.quotient_of(coordinate);
        coordinate -= batch.offsets[i] * axis.extent.value();
      }
      Index tile = axis.chunk_extent.quotient_of(coordinate);
      const Index within = coordinate - tile * grid.chunk_extent;
      if (grid.tiles_per_chunk > 1) {
        tile = tile * grid.tiles_per_chunk +
               std::min(axis.tile_extent.quotient_of(within), grid.tiles_per_chunk - 1);
      }
      batch.tiles[i] += tile * axis.tile_step;
      if (WantsChunkOffsets) batch.chunk_offsets[i] += within * grid.chunk_step;
    }
  }
}

void TileLocator::find_tiles(Batch& batch, Index count) const {
  locate<false>(batch, count);
}

void TileLocator::find_positions(Batch& batch, Index count) const {
  locate<true>(batch, count);
}

}  // namespace slab
