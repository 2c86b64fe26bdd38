#include "select/tile_groups.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace slab {

TileGroups::TileGroups(std::span<const Index> offsets, Coordinates shape,
                       std::span<const GridAxis> axes)
    : pairs_(new OffsetPair[offsets.size()]) {
  Index tile_count = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    axes_.push_back({axes[axis], Divisor(shape[axis]), Divisor(axes[axis].chunk_extent),
                     axes[axis].tile_at(shape[axis] - 1) + 1});
    tile_count *= axes_.back().tile_count;
  }
  if (tile_count / 2 <= std::ssize(offsets)) {
    group_by_counting(offsets, tile_count);
  } else {
    group_by_sorting(offsets);
  }
}

[[gnu::always_inline]] inline TileGroups::TilePosition TileGroups::locate(Index offset) const {
  TilePosition located{0, 0};
  Index tile_step = 1;
  for (std::size_t i = axes_.size(); i-- > 0;) {
    const Axis& axis = axes_[i];
    const Index outer = i == 0 ? 0 : axis.extent.quotient_of(offset);
    const Index coordinate = offset - outer * axis.extent.value();
    const Index chunk = axis.chunk_extent.quotient_of(coordinate);
    located.tile +=
        (axis.grid.tiles_per_chunk == 1 ? chunk : axis.grid.tile_at(coordinate)) * tile_step;
    located.chunk_offset += (coordinate - chunk * axis.grid.chunk_extent) * axis.grid.chunk_step;
    tile_step *= axis.tile_count;
    offset = outer;
  }
  return located;
}

// Locates each element twice, which is cheaper than faulting in memory to remember the answer.
void TileGroups::group_by_counting(std::span<const Index> offsets, Index tile_count) {
  std::vector<Index> next(tile_count, 0);
  for (const Index offset : offsets) ++next[locate(offset).tile];
  Index end = 0;
  for (Index tile = 0; tile < tile_count; ++tile) {
    const Index count = std::exchange(next[tile], end);
    end += count;
    if (count > 0) groups_.push_back({tile, end});
  }
  for (Index i = 0; i < std::ssize(offsets); ++i) {
    const TilePosition located = locate(offsets[i]);
    pairs_[next[located.tile]++] = {located.chunk_offset, i};
  }
}

void TileGroups::group_by_sorting(std::span<const Index> offsets) {
  // The pairs serve as the sort's records, with the tile in place of the chunk offset.
  const std::span records(pairs_.get(), offsets.size());
  for (Index i = 0; i < std::ssize(offsets); ++i) records[i] = {locate(offsets[i]).tile, i};
  std::ranges::sort(records, [](const OffsetPair& a, const OffsetPair& b) {
    return std::tie(a.chunk, a.memory) < std::tie(b.chunk, b.memory);
  });
  for (Index i = 0; i < std::ssize(records); ++i) {
    const Index tile =
        std::exchange(records[i].chunk, locate(offsets[records[i].memory]).chunk_offset);
    if (groups_.empty() || groups_.back().tile != tile) groups_.push_back({tile, 0});
    groups_.back().end = i + 1;
  }
}

Shape TileGroups::chunk(Index group) const {
  Shape chunk(axes_.size(), 0);
  Index tile = groups_[group].tile;
  for (std::size_t i = axes_.size(); i-- > 0; tile /= axes_[i].tile_count) {
    chunk[i] = axes_[i].grid.tile(tile % axes_[i].tile_count).chunk;
  }
  return chunk;
}

}  // namespace slab
