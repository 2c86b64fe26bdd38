#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/divisor.hpp"
#include "select/grid.hpp"

namespace slab {

// Listed elements, sorted by the tile that holds them: in linear time when they outnumber the
// tiles, and otherwise in O(n log n).
class TileGroups {
 public:
  // `offsets` are row-major offsets into `shape`. `axes` has the grid for each axis of `shape`.
  TileGroups(std::span<const Index> offsets, Coordinates shape, std::span<const GridAxis> axes);

  // The number of tiles that hold an element.
  [[nodiscard]] Index size() const { return std::ssize(groups_); }

  // The coordinates of the chunk that a group lies in.
  [[nodiscard]] Shape chunk(Index group) const;

  // For each element of a group, its offset in the chunk and its place in the list.
  [[nodiscard]] std::span<const OffsetPair> pairs(Index group) const {
    return {pairs_.get() + (group == 0 ? 0 : groups_[group - 1].end),
            pairs_.get() + groups_[group].end};
  }

 private:
  struct Axis {
    GridAxis grid;
    Divisor extent;
    Divisor chunk_extent;
    Index tile_count;
  };
  struct Located {
    Index tile;  // Row-major among all tiles.
    Index chunk_offset;
  };
  struct Group {
    Index tile;
    Index end;
  };

  [[nodiscard]] Located locate(Index offset) const;
  void group_by_counting(std::span<const Index> offsets, Index tile_count);
  void group_by_sorting(std::span<const Index> offsets);

  std::vector<Axis> axes_;
  std::vector<Group> groups_;
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would be zeroed first.
  std::unique_ptr<OffsetPair[]> pairs_;
};

}  // namespace slab
