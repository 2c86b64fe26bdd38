#include "select/planning/range_groups.hpp"

#include <algorithm>

namespace slab {

// It sweeps the tiles, so that only the ranges are sorted and not their many runs.
RangeGroups::RangeGroups(std::span<const Interval> ranges, const GridAxis& grid) {
  struct Placed {
    Interval range;
    Index place;
  };
  std::vector<Placed> sorted;
  sorted.reserve(ranges.size());
  for (Index place = 0; const Interval range : ranges) {
    sorted.push_back({range, std::exchange(place, place + range.size())});
  }
  std::ranges::sort(sorted, {}, [](const Placed& it) { return it.range.begin; });

  std::vector<Placed> open;  // These reach into the present tile.
  auto next = sorted.begin();
  for (Index number = 0; next != sorted.end() || !open.empty(); ++number) {
    if (open.empty()) number = grid.tile_at(next->range.begin);
    const GridAxis::Tile tile = grid.tile(number);
    while (next != sorted.end() && next->range.begin < tile.range.end) open.push_back(*next++);
    std::ranges::sort(open, {}, &Placed::place);
    tiles_.push_back(number);
    starts_.push_back(runs_.size());
    for (const auto& [range, place] : open) {
      const Index begin = std::max(range.begin, tile.range.begin);
      runs_.push_back({begin - tile.chunk_start, place + (begin - range.begin),
                       std::min(range.end, tile.range.end) - begin});
    }
    std::erase_if(open, [&](const Placed& it) { return it.range.end <= tile.range.end; });
  }
  starts_.push_back(runs_.size());
}

}  // namespace slab
