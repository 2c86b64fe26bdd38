#include "select/planning/region_sweep.hpp"

namespace slab {

RegionSweep::RegionSweep(const Region& region, const Grid& grid, Interval section)
    : grid_(grid), section_end_(section.end), levels_(grid.rank()), chunk_(grid.rank(), 0) {
  levels_[0].branches.push_back({.region = &region});
  levels_[0].upcoming.emplace(region.next_selected(section.begin), 0);
}

// Visits the branches that start in the next touched tile on `axis`.
template <class Visit>
void RegionSweep::enter_next_tile(std::size_t axis, const Visit& visit) {
  Level& level = levels_[axis];
  const GridAxis& grid = grid_[axis];
  const GridAxis::Tile tile = grid.tile(grid.tile_at(level.upcoming.top().first));
  const Index end = axis == 0 ? section_end_ : kMaxElements;
  chunk_[axis] = tile.chunk;
  while (!level.upcoming.empty() && level.upcoming.top().first < tile.range.end) {
    const std::size_t parent = level.upcoming.top().second;
    const Region& region = *level.branches[parent].region;
    level.upcoming.pop();
    region.for_each_stripe(tile.range, [&](const Region::Stripe& stripe) {
      visit(Branch{stripe.inner.get(),
                   parent,
                   {(stripe.start - tile.chunk_start) * grid.chunk_step, stripe.ordinal},
                   {stripe.count, stripe.stride * grid.chunk_step, stripe.ordinal_stride, nullptr},
                   {stripe.block, grid.chunk_step, stripe.inner->size(), nullptr}});
    });
    const Index next = region.next_selected(tile.range.end);
    if (next < end) level.upcoming.emplace(next, parent);
  }
}

// A level that has run out is filled from the next tile on the axis before it.
bool RegionSweep::has_next_tile(std::size_t axis) {
  Level& level = levels_[axis];
  if (!level.upcoming.empty()) return true;
  if (axis == 0 || !has_next_tile(axis - 1)) return false;
  level.branches.clear();
  enter_next_tile(axis - 1, [&](const Branch& branch) {
    level.upcoming.emplace(branch.region->next_selected(0), level.branches.size());
    level.branches.push_back(branch);
  });
  return true;
}

void RegionSweep::add_loops(std::size_t level, const Branch& branch,
                            PatternBuilder& builder) const {
  if (level > 1) add_loops(level - 1, levels_[level - 1].branches[branch.parent], builder);
  branch.add_to(builder);
}

bool RegionSweep::add_piece(PieceList& out) {
  const std::size_t rank = grid_.rank();
  if (!has_next_tile(rank - 1)) return false;
  enter_next_tile(rank - 1, [&](const Branch& leaf) {
    PatternBuilder builder(0, 0);
    add_loops(rank, leaf, builder);
    out.add_pattern(builder.pattern());
  });
  out.end_piece(chunk_);
  return true;
}

}  // namespace slab
