// Plans products of slices, index lists and lists of ranges, regular hyperslabs among them.
//
// The axes are independent. Each numbers the tiles that it touches, and can say by arithmetic what
// it selects in the kth of them. A piece is one such share from every axis. An element's ordinal is
// the sum of its place along each axis times that axis's weight.

#include <optional>
#include <utility>

#include "select/plan.hpp"
#include "select/planning/range_groups.hpp"
#include "select/planning/tile_groups.hpp"

namespace slab {
namespace {

// A run is a set of coordinates along one axis that two loops describe.
struct Run {
  OffsetPair offset;
  Loop blocks;
  Loop within_block;
};

// A share is what an axis selects in one tile: the end of a cut block, whole blocks, and the start
// of another; or else any number of the ranges' runs.
struct Share {
  Index chunk;
  std::size_t run_count;
  std::array<Run, 3> runs;
  const RangeRun* of_ranges;
};

constexpr Loop kOnce{1, 0, 0, nullptr};

class AxisPlan {
 public:
  AxisPlan(const IndexList& list, Index extent, const GridAxis& grid, Index weight, int threads)
      : grid_(grid),
        weight_(weight),
        groups_(std::in_place, list, Coordinates(&extent, 1), std::span(&grid, 1), threads) {
    slots_ = groups_->size();
  }

  AxisPlan(std::span<const Interval> ranges, const GridAxis& grid, Index weight)
      : grid_(grid), weight_(weight), ranges_(std::in_place, ranges, grid) {
    slots_ = ranges_->size();
  }

  AxisPlan(const NumberedSlice& numbered, const GridAxis& grid) : grid_(grid), numbered_(numbered) {
    const Slice& slice = numbered.slice;
    if (slice.stride - slice.block < grid.longest_tile()) {
      first_tile_ = grid.tile_at(slice.start);
      slots_ = grid.tile_at(slice.end() - 1) - first_tile_ + 1;
    } else {
      slots_per_block_ = (slice.block + grid.tile_extent - 2) / grid.tile_extent + 1;
      slots_ = slice.count * slots_per_block_;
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
    } else if (ranges_) {
      const std::span<const RangeRun> runs = ranges_->runs(slot);
      share.chunk = grid_.tile(ranges_->tile(slot)).chunk;
      share.run_count = runs.size();
      share.of_ranges = runs.data();
    } else if (slots_per_block_ == 0) {
      add_runs(grid_.tile(first_tile_ + slot), share);
    } else {
      const Slice& slice = numbered_.slice;
      const Index block_start = slice.start + slot / slots_per_block_ * slice.stride;
      const auto tile = grid_.tile(grid_.tile_at(block_start) + slot % slots_per_block_);
      if (tile.range.begin < block_start + slice.block) add_runs(tile, share);
    }
  }

  void add_run(const Share& share, std::size_t i, PatternBuilder& builder) const {
    if (ranges_) {
      const RangeRun& run = share.of_ranges[i];
      builder.shift({run.in_chunk * grid_.chunk_step, run.place * weight_});
      return builder.add({run.count, grid_.chunk_step, weight_, nullptr});
    }
    const Run& run = share.runs[i];
    builder.shift(run.offset);
    builder.add(run.blocks);
    builder.add(run.within_block);
  }

 private:
  void add_runs(const GridAxis::Tile& tile, Share& share) const {
    share.chunk = tile.chunk;
    const Slice& slice = numbered_.slice;
    const Index end = slice.count_below(tile.range.end);
    for (Index first = slice.count_below(tile.range.begin); first < end;) {
      const Slice part = slice.part(first, end - first);
      const Index stride = part.count > 1 ? part.stride : 0;
      const bool is_within_block = part.block != slice.block;
      share.runs[share.run_count++] = {
          {(part.start - tile.chunk_start) * grid_.chunk_step, numbered_.ordinal_at(first)},
          {part.count, stride * grid_.chunk_step,
           is_within_block ? numbered_.within_step : numbered_.block_step, nullptr},
          {part.block, grid_.chunk_step, numbered_.within_step, nullptr}};
      first += part.size();
    }
  }

  GridAxis grid_;
  Index weight_ = 0;  // A slice has none.
  Index slots_ = 0;
  // For a slice whose gaps are shorter than a tile, the slots are the tiles from `first_tile_` on.
  // With longer gaps no two blocks share a tile, and each block gets its own `slots_per_block_`.
  NumberedSlice numbered_{};
  Index first_tile_ = 0;
  Index slots_per_block_ = 0;
  std::optional<TileGroups> groups_;  // Only an index list has these.
  std::optional<RangeGroups> ranges_;
};

class ProductPlan final : public SlotPlan {
 public:
  ProductPlan(const Product& product, Coordinates shape, const Grid& grid, int threads) {
    Shape sizes;
    for (const AxisSelection& axis : product.axes) sizes.push_back(size_of(axis));
    const Shape weights = row_major_steps(sizes);
    axes_.reserve(shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (const auto* slice = std::get_if<Slice>(&product.axes[axis])) {
        if (slice->reversed) origin_ += (slice->size() - 1) * weights[axis];
        axes_.emplace_back(
            NumberedSlice::evenly(*slice, slice->reversed ? -weights[axis] : weights[axis]),
            grid[axis]);
      } else {
        axes_.emplace_back(std::get<IndexList>(product.axes[axis]), shape[axis], grid[axis],
                           weights[axis], threads);
      }
      slots_ *= axes_.back().slots();
    }
  }

  ProductPlan(const NumberedBox& box, const Grid& grid) : origin_(box.origin) {
    axes_.reserve(box.axes.size());
    for (std::size_t axis = 0; axis < box.axes.size(); ++axis) {
      slots_ *= axes_.emplace_back(box.axes[axis], grid[axis]).slots();
    }
  }

  ProductPlan(std::span<const Interval> rows, Coordinates shape, const Grid& grid) {
    const Shape weights = row_major_steps(shape);
    axes_.reserve(shape.size());
    slots_ = axes_.emplace_back(rows, grid[0], weights[0]).slots();
    for (std::size_t axis = 1; axis < shape.size(); ++axis) {
      const auto all = NumberedSlice::evenly(Slice::range(0, shape[axis]), weights[axis]);
      slots_ *= axes_.emplace_back(all, grid[axis]).slots();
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
    FixedVector<std::size_t, kMaxRank> choice(rank, 0);
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (shares[axis].run_count == 0) return;
      chunk.push_back(shares[axis].chunk);
    }
    for (bool more = true; more;) {
      PatternBuilder builder(0, origin_);
      for (std::size_t axis = 0; axis < rank; ++axis) {
        axes_[axis].add_run(shares[axis], choice[axis], builder);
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
  Index origin_ = 0;
  Index slots_ = 1;
};

}  // namespace

std::unique_ptr<Plan> plan_product(const Product& product, Coordinates shape, const Grid& grid,
                                   int threads) {
  return std::make_unique<ProductPlan>(product, shape, grid, threads);
}

std::unique_ptr<Plan> plan_ranges(std::span<const Interval> rows, Coordinates shape,
                                  const Grid& grid) {
  return std::make_unique<ProductPlan>(rows, shape, grid);
}

std::unique_ptr<Plan> plan_box(const NumberedBox& box, const Grid& grid) {
  return std::make_unique<ProductPlan>(box, grid);
}

}  // namespace slab
