// Plans products of slices and index lists, regular hyperslabs among them.
//
// The axes are independent. Each numbers the tiles that it touches, and can say by arithmetic what
// it selects in the kth of them. A piece is one such share from every axis. An element's ordinal is
// the sum of its place along each axis times that axis's weight.

#include <optional>
#include <utility>

#include "select/plan.hpp"
#include "select/tile_groups.hpp"

namespace slab {
namespace {

// A run is a set of coordinates along one axis that two loops describe.
struct Run {
  OffsetPair offset;
  Loop blocks;
  Loop within_block;
};

// A share is what an axis selects in one tile: the end of a cut block, whole blocks, and the start
// of another.
struct Share {
  Index chunk;
  std::size_t run_count;
  std::array<Run, 3> runs;
};

constexpr Loop kOnce{1, 0, 0, nullptr};

class AxisPlan {
 public:
  AxisPlan(const AxisSelection& selection, Index extent, const GridAxis& grid, Index weight)
      : grid_(grid), weight_(weight) {
    if (const auto* list = std::get_if<IndexList>(&selection)) {
      groups_.emplace(*list, Coordinates(&extent, 1), std::span(&grid, 1));
      slots_ = groups_->size();
      return;
    }
    slice_ = std::get<Slice>(selection);
    if (slice_.stride - slice_.block < grid.longest_tile()) {
      first_tile_ = grid.tile_at(slice_.start);
      slots_ = grid.tile_at(slice_.end() - 1) - first_tile_ + 1;
    } else {
      slots_per_block_ = (slice_.block + grid.tile_extent - 2) / grid.tile_extent + 1;
      slots_ = slice_.count * slots_per_block_;
    }
  }

  [[nodiscard]] Index slots() const { return slots_; }

  void find_share(Index slot, Share& share) const {
    share.run_count = 0;
    if (groups_) {
      const std::span<const OffsetPair> pairs = groups_->pairs(slot);
      share.chunk = groups_->chunk(slot)[0];
      share.runs[share.run_count++] = {
          {0, 0}, {std::ssize(pairs), 1, weight_, pairs.data()}, kOnce};
    } else if (slots_per_block_ == 0) {
      add_runs(grid_.tile(first_tile_ + slot), share);
    } else {
      const Index block_start = slice_.start + slot / slots_per_block_ * slice_.stride;
      const auto tile = grid_.tile(grid_.tile_at(block_start) + slot % slots_per_block_);
      if (tile.range.begin < block_start + slice_.block) add_runs(tile, share);
    }
  }

 private:
  void add_runs(const GridAxis::Tile& tile, Share& share) const {
    share.chunk = tile.chunk;
    const Index step = slice_.reversed ? -weight_ : weight_;
    const Index end = slice_.count_below(tile.range.end);
    for (Index first = slice_.count_below(tile.range.begin); first < end;) {
      const Slice part = slice_.part(first, end - first);
      const Index place = slice_.reversed ? slice_.size() - 1 - first : first;
      const Index stride = part.count > 1 ? part.stride : 0;
      share.runs[share.run_count++] = {
          {(part.start - tile.chunk_start) * grid_.chunk_step, place * weight_},
          {part.count, stride * grid_.chunk_step, part.block * step, nullptr},
          {part.block, grid_.chunk_step, step, nullptr}};
      first += part.size();
    }
  }

  GridAxis grid_;
  Index weight_;
  Index slots_ = 0;
  // For a slice whose gaps are shorter than a tile, the slots are the tiles from `first_tile_` on.
  // With longer gaps no two blocks share a tile, and each block gets its own `slots_per_block_`.
  Slice slice_{};
  Index first_tile_ = 0;
  Index slots_per_block_ = 0;
  std::optional<TileGroups> groups_;  // Only an index list has these.
};

class ProductPlan final : public SlotPlan {
 public:
  ProductPlan(const Product& product, Coordinates shape, const Grid& grid) {
    Shape sizes;
    for (const AxisSelection& axis : product.axes) sizes.push_back(size_of(axis));
    const Shape weights = row_major_steps(sizes);
    axes_.reserve(shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      slots_ *=
          axes_.emplace_back(product.axes[axis], shape[axis], grid[axis], weights[axis]).slots();
    }
  }

  [[nodiscard]] Index piece_bound() const override { return slots_; }

 private:
  using Shares = std::array<Share, kMaxRank>;

  void add_pieces(Interval slots, PieceList& out) const override {
    const std::size_t rank = axes_.size();
    Shares shares;
    Shape slot(rank, 0);
    Index rest = slots.begin;
    for (std::size_t axis = rank; axis-- > 0;) {
      const Index outer = quotient(rest, axes_[axis].slots());
      slot[axis] = std::exchange(rest, outer) - outer * axes_[axis].slots();
      axes_[axis].find_share(slot[axis], shares[axis]);
    }
    for (Index left = slots.size();;) {
      add_piece(shares, out);
      if (--left == 0) return;
      for (std::size_t axis = rank; axis-- > 0;) {
        if (++slot[axis] == axes_[axis].slots()) slot[axis] = 0;
        axes_[axis].find_share(slot[axis], shares[axis]);
        if (slot[axis] != 0) break;
      }
    }
  }

  // Adds one pattern for each choice of a run from every axis.
  void add_piece(const Shares& shares, PieceList& out) const {
    const std::size_t rank = axes_.size();
    Shape chunk;
    std::array<std::uint8_t, kMaxRank> choice{};
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (shares[axis].run_count == 0) return;
      chunk.push_back(shares[axis].chunk);
    }
    for (bool more = true; more;) {
      PatternBuilder builder(0, 0);
      for (std::size_t axis = 0; axis < rank; ++axis) {
        const Run& run = shares[axis].runs[choice[axis]];
        builder.shift(run.offset);
        builder.add(run.blocks);
        builder.add(run.within_block);
      }
      out.add_pattern(builder.pattern());
      more = false;
      for (std::size_t axis = rank; axis-- > 0 && !more;) {
        more = ++choice[axis] < shares[axis].run_count;
        if (!more) choice[axis] = 0;
      }
    }
    out.end_piece(chunk);
  }

  std::vector<AxisPlan> axes_;
  Index slots_ = 1;
};

}  // namespace

std::unique_ptr<Plan> plan_product(const Product& product, Coordinates shape, const Grid& grid) {
  return std::make_unique<ProductPlan>(product, shape, grid);
}

}  // namespace slab
