// A plan cuts a selection into pieces, one for each tile that the selection touches. It is pure
// geometry, and knows nothing of files or types.
//
// Take the hyperslab of start 4, stride 16, count 2 and block 3 from 24 elements in chunks of 6. It
// selects 4, 5, 6, 20, 21 and 22, whose ordinals are 0 to 5. The plan has three pieces:
//
//     chunk   offsets in it   ordinals
//     0       4, 5            0, 1
//     1       0               2
//     3       2, 3, 4         3, 4, 5
//
// Chunk 2 is never looked at. A piece holds its offsets and ordinals as loops (pattern.hpp), so for
// a regular hyperslab it costs O(rank) however many elements it has. placement.hpp then turns the
// ordinals into offsets in the caller's buffer.
#pragma once

#include <atomic>
#include <memory>

#include "select/grid.hpp"
#include "select/numbered_box.hpp"
#include "select/piece.hpp"
#include "select/space.hpp"

namespace slab {

// A Plan hands out its pieces in row-major order of the tiles, and makes each on demand. It borrows
// the selection, and the pieces' listed loops point into the plan.
class Plan {
 public:
  Plan() = default;
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  virtual ~Plan() = default;

  // Returns an upper bound on the number of pieces, which is usually exact.
  [[nodiscard]] virtual Index piece_bound() const = 0;

  // Replaces `out` with the next pieces: at most `limit`, and perhaps none. Returns false once all
  // have been handed out. Many threads may call it at once. Each then gets consecutive pieces, but
  // perhaps ahead of some that are still to be handed out.
  virtual bool next(Index limit, PieceList& out) = 0;
};

// Plans a selection from a space of this shape. The selection must not be Nothing. Long lists are
// sorted on at most `threads` threads, where 0 stands for the default.
std::unique_ptr<Plan> make_plan(const Selection& selection, Coordinates shape, const Grid& grid,
                                int threads = 1);

// Does the same for a space's selection, and plans its ranges of rows as such.
std::unique_ptr<Plan> make_plan(const Space& space, const Grid& grid, int threads = 1);

// make_plan calls one of these, by the kind of selection.
std::unique_ptr<Plan> plan_ranges(std::span<const Interval> rows, Coordinates shape,
                                  const Grid& grid);
std::unique_ptr<Plan> plan_product(const Product& product, Coordinates shape, const Grid& grid,
                                   int threads);
std::unique_ptr<Plan> plan_points(const Points& points, Coordinates shape, const Grid& grid,
                                  int threads);
std::unique_ptr<Plan> plan_region(const Region& region, const Grid& grid);

// These two give the elements the ordinals that they come with, and borrow nothing.
std::unique_ptr<Plan> plan_box(const NumberedBox& box, const Grid& grid);
std::unique_ptr<Plan> plan_numbered_points(std::span<const Index> offsets,
                                           std::span<const Index> ordinals, Coordinates shape,
                                           const Grid& grid, int threads);

// A SlotPlan can go straight to any of its numbered slots, so threads need no lock. A slot holds
// one piece or none.
class SlotPlan : public Plan {
 public:
  bool next(Index limit, PieceList& out) final;

 private:
  // Adds the pieces of these slots to `out`. There are piece_bound() slots in all.
  virtual void add_pieces(Interval slots, PieceList& out) const = 0;

  std::atomic<Index> next_slot_ = 0;
};

}  // namespace slab
