// Plans a list of points. Each tile's share of them is one listed loop.

#include "select/plan.hpp"
#include "select/planning/tile_groups.hpp"

namespace slab {
namespace {

class PointsPlan final : public SlotPlan {
 public:
  explicit PointsPlan(TileGroups groups) : groups_(std::move(groups)) {}

  [[nodiscard]] Index piece_bound() const override { return groups_.size(); }

 private:
  void add_pieces(Interval slots, PieceList& out) const override {
    for (Index group = slots.begin; group < slots.end; ++group) {
      const std::span<const OffsetPair> pairs = groups_.pairs(group);
      PatternBuilder builder(0, 0);
      builder.add({std::ssize(pairs), 1, 1, pairs.data()});
      out.add_pattern(builder.pattern());
      out.end_piece(groups_.chunk(group));
    }
  }

  TileGroups groups_;
};

}  // namespace

std::unique_ptr<Plan> plan_points(const Points& points, Coordinates shape, const Grid& grid,
                                  int threads) {
  return std::make_unique<PointsPlan>(TileGroups(points.offsets, shape, grid.axes(), threads));
}

std::unique_ptr<Plan> plan_numbered_points(std::span<const Index> offsets,
                                           std::span<const Index> ordinals, Coordinates shape,
                                           const Grid& grid, int threads) {
  TileGroups groups(offsets, shape, grid.axes(), threads);
  groups.renumber(ordinals);
  return std::make_unique<PointsPlan>(std::move(groups));
}

}  // namespace slab
