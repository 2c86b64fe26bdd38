// Planning: from a selection and a grid to pieces. Pure geometry.
#pragma once

#include <atomic>
#include <memory>

#include "select/grid.hpp"
#include "select/piece.hpp"
#include "select/selection.hpp"

namespace slab {

// Hands out one piece for every tile that a selection touches, in row-major order of the tiles.
// Pieces are made on demand. The plan borrows the selection, and the pieces' listed loops point
// into the plan.
class Plan {
 public:
  Plan() = default;
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  virtual ~Plan() = default;

  // At least the number of pieces, and usually just that.
  [[nodiscard]] virtual Index piece_bound() const = 0;

  // Replaces `out` with the next pieces: at most `limit`, and perhaps none. Returns false once all
  // have been handed out. Safe for many threads.
  virtual bool next(Index limit, PieceList& out) = 0;
};

// `shape` is that of the selection's space. The selection is not Nothing.
std::unique_ptr<Plan> make_plan(const Selection& selection, Coordinates shape, const Grid& grid);

// The planners behind make_plan.
std::unique_ptr<Plan> plan_product(const Product& product, Coordinates shape, const Grid& grid);
std::unique_ptr<Plan> plan_points(const Points& points, Coordinates shape, const Grid& grid);
std::unique_ptr<Plan> plan_region(const Region& region, const Grid& grid);

// A plan that can go straight to any of its numbered slots, so threads need no lock. A slot holds
// one piece or none.
class SlotPlan : public Plan {
 public:
  bool next(Index limit, PieceList& out) final;

 private:
  // piece_bound() is the number of slots.
  virtual void add_pieces(Interval slots, PieceList& out) const = 0;

  std::atomic<Index> next_slot_ = 0;
};

}  // namespace slab
