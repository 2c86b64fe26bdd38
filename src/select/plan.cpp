#include "select/plan.hpp"

#include <algorithm>

namespace slab {

std::unique_ptr<Plan> make_plan(const Selection& selection, Coordinates shape, const Grid& grid,
                                int threads) {
  if (const auto* product = std::get_if<Product>(&selection)) {
    return plan_product(*product, shape, grid, threads);
  }
  if (const auto* points = std::get_if<Points>(&selection)) {
    return plan_points(*points, shape, grid, threads);
  }
  return plan_region(*std::get<RegionPtr>(selection), grid);
}

std::unique_ptr<Plan> make_plan(const Space& space, const Grid& grid, int threads) {
  if (!space.row_ranges().empty()) return plan_ranges(space.row_ranges(), space.shape(), grid);
  return make_plan(space.selection(), space.shape(), grid, threads);
}

bool SlotPlan::next(Index limit, PieceList& out) {
  out.clear();
  const Index slots = piece_bound();
  const Index first = next_slot_.fetch_add(limit, std::memory_order_relaxed);
  if (first >= slots) return false;
  add_pieces({first, std::min(slots, first + limit)}, out);
  return true;
}

}  // namespace slab
