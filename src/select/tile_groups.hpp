#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/divisor.hpp"
#include "select/grid.hpp"

namespace slab {

// TileGroups sorts listed elements by the tile that holds them. That takes linear time when they
// outnumber the tiles, and otherwise O(n log n).
class TileGroups {
 public:
  // `offsets` are row-major offsets into `shape`. `axes` has the grid for each axis of `shape`.
  TileGroups(std::span<const Index> offsets, Coordinates shape, std::span<const GridAxis> axes);

  // Returns the number of tiles that hold an element.
  [[nodiscard]] Index size() const { return std::ssize(groups_); }

  // Returns the coordinates of the chunk that a group lies in.
  [[nodiscard]] Shape chunk(Index group) const;

  // Returns for each element of a group its offset in the chunk and its place in the list.
  [[nodiscard]] std::span<const OffsetPair> pairs(Index group) const {
    return {pairs_.get() + (group == 0 ? 0 : groups_[group - 1].end),
            pairs_.get() + groups_[group].end};
  }

  // Replaces each element's place in the list with the number that `numbers` has at that place.
  void renumber(std::span<const Index> numbers) {
    for (OffsetPair& pair : std::span(pairs_.get(), numbers.size())) {
      pair.memory = numbers[pair.memory];
    }
  }

 private:
  struct Axis {
    GridAxis grid;
    Divisor extent;
    Divisor chunk_extent;
    Index tile_count;
  };
  struct TilePosition {
    Index tile;  // Tiles are numbered in row-major order across all chunks.
    Index chunk_offset;
  };
  struct Group {
    Index tile;
    Index end;
  };

  [[nodiscard]] TilePosition locate(Index offset) const;
  void group_by_counting(std::span<const Index> offsets, Index tile_count);
  void group_by_sorting(std::span<const Index> offsets);

  std::vector<Axis> axes_;
  std::vector<Group> groups_;
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would be zeroed first.
  std::unique_ptr<OffsetPair[]> pairs_;
};

}  // namespace slab
