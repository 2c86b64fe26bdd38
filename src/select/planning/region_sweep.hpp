// Cuts a region into pieces by a sweep over the tiles, axis by axis.
//
// With the tile fixed on the earlier axes, a level holds the branches of the region that reach into
// it. A heap orders them by their next selected coordinate, so the sweep jumps from one touched
// tile to the next and looks only at the branches that are there.
#pragma once

#include <queue>
#include <utility>
#include <vector>

#include "select/grid.hpp"
#include "select/piece.hpp"
#include "select/region.hpp"

namespace slab {

class RegionSweep {
 public:
  // Covers the part of the region whose first coordinate lies in `section`. That part is not empty,
  // and shares no tile with the rest. It borrows the region and the grid.
  RegionSweep(const Region& region, const Grid& grid, Interval section);

  // Adds the next piece in row-major order of the tiles, or returns false if none is left.
  bool add_piece(PieceList& out);

 private:
  // A branch is a stripe of the previous axis, with the region that it selects from this axis on.
  struct Branch {
    const Region* region = nullptr;
    std::size_t parent = 0;
    OffsetPair offset{};
    Loop blocks{};
    Loop within_block{};

    void add_to(PatternBuilder& builder) const {
      builder.shift(offset);
      builder.add(blocks);
      builder.add(within_block);
    }
  };

  // This pairs a branch's next coordinate with its index.
  using Upcoming = std::pair<Index, std::size_t>;
  struct Level {
    std::vector<Branch> branches;
    std::priority_queue<Upcoming, std::vector<Upcoming>, std::greater<>> upcoming;
  };

  bool has_next_tile(std::size_t axis);
  template <class Visit>
  void enter_next_tile(std::size_t axis, const Visit& visit);
  void add_loops(std::size_t level, const Branch& branch, PatternBuilder& builder) const;

  const Grid& grid_;
  Index section_end_;
  std::vector<Level> levels_;  // Each axis has one.
  Shape chunk_;
};

}  // namespace slab
