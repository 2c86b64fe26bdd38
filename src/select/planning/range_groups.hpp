#pragma once

#include <vector>

#include "select/grid.hpp"

namespace slab {

// This is what a range has in one tile.
struct RangeRun {
  Index in_chunk;  // It starts so far from the chunk's first coordinate.
  Index place;     // So many coordinates of the ranges come before it.
  Index count;
};

// Cuts ranges along one axis at the tiles, and groups their runs by tile. The groups ascend, and
// within each the runs keep the order of their ranges.
class RangeGroups {
 public:
  // No range is empty.
  RangeGroups(std::span<const Interval> ranges, const GridAxis& grid);

  [[nodiscard]] Index size() const { return std::ssize(tiles_); }
  [[nodiscard]] Index tile(Index group) const { return tiles_[group]; }
  [[nodiscard]] std::span<const RangeRun> runs(Index group) const {
    return std::span(runs_).subspan(starts_[group], starts_[group + 1] - starts_[group]);
  }

 private:
  std::vector<Index> tiles_;
  std::vector<std::size_t> starts_;  // It has one more, for the end of the last group.
  std::vector<RangeRun> runs_;
};

}  // namespace slab
