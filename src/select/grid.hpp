// A grid says how a dataset is cut up for a transfer.
//
// The file cuts it into chunks; a contiguous dataset is one chunk. A chunk that can be read in part
// is cut further into tiles, so that threads can share it and no buffer has to hold it whole.
// Otherwise the tile is the chunk.
#pragma once

#include <algorithm>

#include "base/arithmetic.hpp"
#include "select/pattern.hpp"

namespace slab {

// A GridAxis describes the tiles along one axis, which are numbered from 0 across all chunks. A
// chunk's last tile also takes the remainder, so it can be up to twice as long as the others.
struct GridAxis {
  Index chunk_extent;
  Index tile_extent;
  Index tiles_per_chunk;
  Index chunk_step;  // A step along this axis moves this many elements within a chunk.

  struct Tile {
    Index chunk;
    Index chunk_start;  // That chunk begins at this coordinate.
    Interval range;
  };

  [[nodiscard]] Index longest_tile() const {
    return chunk_extent - (tiles_per_chunk - 1) * tile_extent;
  }

  // Returns the number of the tile that holds this coordinate.
  [[nodiscard]] Index tile_at(Index coordinate) const {
    const Index chunk = quotient(coordinate, chunk_extent);
    if (tiles_per_chunk == 1) return chunk;
    const Index within = quotient(coordinate - chunk * chunk_extent, tile_extent);
    return chunk * tiles_per_chunk + std::min(within, tiles_per_chunk - 1);
  }

  [[nodiscard]] Tile tile(Index number) const {
    const Index chunk = tiles_per_chunk == 1 ? number : quotient(number, tiles_per_chunk);
    const Index within = number - chunk * tiles_per_chunk;
    const Index start = chunk * chunk_extent;
    const Index end = within + 1 == tiles_per_chunk ? chunk_extent : (within + 1) * tile_extent;
    return {chunk, start, {start + within * tile_extent, start + end}};
  }
};

class Grid {
 public:
  // Makes each chunk one tile.
  explicit Grid(Coordinates chunk_shape) : Grid(chunk_shape, kMaxElements) {}

  // Cuts each chunk into contiguous tiles of fewer than 2 * `tile_size` elements.
  Grid(Coordinates chunk_shape, Index tile_size) {
    const Shape steps = row_major_steps(chunk_shape);
    for (std::size_t axis = 0; axis < chunk_shape.size(); ++axis) {
      const Index extent = chunk_shape[axis];
      const Index tile = std::clamp<Index>(quotient(tile_size, steps[axis]), 1, extent);
      axes_.push_back({extent, tile, quotient(extent, tile), steps[axis]});
    }
  }

  [[nodiscard]] std::size_t rank() const { return axes_.size(); }
  [[nodiscard]] std::span<const GridAxis> axes() const { return axes_; }
  const GridAxis& operator[](std::size_t axis) const { return axes_[axis]; }

  // Returns the number of elements in a tile of the usual size.
  [[nodiscard]] Index tile_size() const {
    Index size = 1;
    for (const GridAxis& axis : axes_) size *= axis.tile_extent;
    return size;
  }

  // Takes an element's offset in its chunk, and returns the offsets that its tile covers.
  [[nodiscard]] Interval tile_around(Index offset) const {
    Interval stretch{0, 1};
    for (const GridAxis& axis : axes_) {
      const Interval range =
          axis.tiles_per_chunk == 1
              ? Interval{0, axis.chunk_extent}
              : axis.tile(axis.tile_at(offset / axis.chunk_step % axis.chunk_extent)).range;
      stretch.begin += range.begin * axis.chunk_step;
      stretch.end += (range.end - 1) * axis.chunk_step;
    }
    return stretch;
  }

 private:
  FixedVector<GridAxis, kMaxRank> axes_;
};

}  // namespace slab
