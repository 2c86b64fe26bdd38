// Plans a region by a sweep over the tiles, axis by axis.
//
// With the tile fixed on the earlier axes, a level holds the branches of the region that reach into
// it. A heap orders them by their next selected coordinate, so the sweep jumps from one touched
// tile to the next and looks only at the branches that are there.

#include <mutex>
#include <queue>

#include "base/arithmetic.hpp"
#include "select/plan.hpp"

namespace slab {
namespace {

// Keeps a run of pieces small when each has many patterns.
constexpr std::size_t kPatternsPerRun = 1024;

class RegionPlan final : public Plan {
 public:
  RegionPlan(const Region& region, const Grid& grid)
      : grid_(grid), levels_(grid.rank() + 1), chunk_(grid.rank(), 0) {
    Shape bounds(grid.rank(), 0);
    region.extend_bounds(bounds);
    for (std::size_t axis = 0; axis < grid.rank(); ++axis) {
      const Index first_tile = axis == 0 ? grid[0].tile_at(region.next_selected(0)) : 0;
      piece_bound_ *= grid[axis].tile_at(bounds[axis] - 1) - first_tile + 1;
    }
    piece_bound_ = std::min(piece_bound_, region.size());
    levels_[0].branches.push_back({.region = &region});
    levels_[0].upcoming.emplace(region.next_selected(0), 0);
  }

  [[nodiscard]] Index piece_bound() const override { return piece_bound_; }

  bool next(Index limit, PieceList& out) override {
    out.clear();
    const std::scoped_lock lock(mutex_);
    while (std::cmp_less(out.size(), limit) && out.pattern_count() < kPatternsPerRun &&
           advance(grid_.rank() - 1)) {
      for (const Branch& leaf : levels_.back().branches) {
        PatternBuilder builder(0, 0);
        add_loops(grid_.rank(), leaf, builder);
        out.add_pattern(builder.pattern());
      }
      out.end_piece(chunk_);
    }
    return out.size() > 0;
  }

 private:
  // A branch is a stripe of the previous axis, with the region that it selects from this axis on.
  struct Branch {
    const Region* region = nullptr;
    std::size_t parent = 0;
    OffsetPair offset{};
    Loop blocks{};
    Loop within_block{};
  };

  // This pairs a branch's next coordinate with its index.
  using Upcoming = std::pair<Index, std::size_t>;
  struct Level {
    std::vector<Branch> branches;
    std::priority_queue<Upcoming, std::vector<Upcoming>, std::greater<>> upcoming;
  };

  // Moves to the next touched tile on `axis`, or on an earlier axis, and fills the level below.
  bool advance(std::size_t axis) {
    Level& level = levels_[axis];
    if (level.upcoming.empty() && (axis == 0 || !advance(axis - 1))) return false;
    const GridAxis& grid = grid_[axis];
    const GridAxis::Tile tile = grid.tile(grid.tile_at(level.upcoming.top().first));
    chunk_[axis] = tile.chunk;
    Level& below = levels_[axis + 1];
    below.branches.clear();
    while (!level.upcoming.empty() && level.upcoming.top().first < tile.range.end) {
      const std::size_t parent = level.upcoming.top().second;
      const Region& region = *level.branches[parent].region;
      level.upcoming.pop();
      region.for_each_stripe(tile.range, [&](const Region::Stripe& stripe) {
        const Region& inner = *stripe.inner;
        if (!inner.is_point()) {
          below.upcoming.emplace(inner.next_selected(0), below.branches.size());
        }
        below.branches.push_back(
            {&inner,
             parent,
             {(stripe.start - tile.chunk_start) * grid.chunk_step, stripe.ordinal},
             {stripe.count, stripe.stride * grid.chunk_step, stripe.ordinal_stride, nullptr},
             {stripe.block, grid.chunk_step, inner.size(), nullptr}});
      });
      const Index next = region.next_selected(tile.range.end);
      if (next != kMaxElements) level.upcoming.emplace(next, parent);
    }
    return true;
  }

  void add_loops(std::size_t level, const Branch& branch, PatternBuilder& builder) const {
    if (level == 0) return;
    add_loops(level - 1, levels_[level - 1].branches[branch.parent], builder);
    builder.shift(branch.offset);
    builder.add(branch.blocks);
    builder.add(branch.within_block);
  }

  Grid grid_;
  Index piece_bound_ = 1;
  std::mutex mutex_;
  std::vector<Level> levels_;  // Each axis has a level, and the last holds the leaves.
  Shape chunk_;
};

}  // namespace

std::unique_ptr<Plan> plan_region(const Region& region, const Grid& grid) {
  return std::make_unique<RegionPlan>(region, grid);
}

}  // namespace slab
