#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "base/bytes.hpp"
#include "base/lazy.hpp"
#include "select/region_edits.hpp"
#include "select/selection.hpp"

namespace slab {

// An extent is the shape of an array, and how far it may grow. No axes means a scalar, or with
// `is_null`, an array with no element at all.
struct Extent {
  static constexpr std::uint64_t kUnlimited = ~std::uint64_t{0};

  Shape shape;
  FixedVector<std::uint64_t, kMaxRank> max_shape;
  bool is_null = false;

  // Returns an extent that cannot grow. Fails as checked_shape() does.
  static Extent fixed(std::span<const std::uint64_t> extents);

  [[nodiscard]] bool has_unlimited_axis() const {
    return std::ranges::count(max_shape, kUnlimited) > 0;
  }
  [[nodiscard]] Index size() const { return is_null ? 0 : element_count(shape); }
};

// A Hyperslab points to a caller's arrays of one number per axis. A null stride or block means all
// 1.
struct Hyperslab {
  const std::uint64_t* start;
  const std::uint64_t* stride;
  const std::uint64_t* count;
  const std::uint64_t* block;
};

// An AxisChoice is a caller's choice along one axis: `count` coordinates from `indices`, or if that
// is null, from `start` on and `step` apart.
struct AxisChoice {
  std::uint64_t start;
  std::int64_t step;
  std::uint64_t count;
  const std::uint64_t* indices;
};

enum class PointsOp : std::uint8_t { set, append, prepend };

// A space is an extent and a selection in it, at first of everything. The select functions check
// their input, and change nothing if they fail. Many threads may call its const functions at once.
class Space {
 public:
  explicit Space(const Extent& extent);

  [[nodiscard]] const Extent& extent() const { return extent_; }
  [[nodiscard]] const Shape& shape() const { return extent_.shape; }
  [[nodiscard]] const Selection& selection() const;
  [[nodiscard]] Index selected_count() const {
    return row_ranges_.empty() ? size_of(selection()) : ranged_count_;
  }

  // Returns the ranges of select_ranges(), or none if the selection is another. None of them is
  // empty. They spare those who can use them the list of every row that selection() makes.
  [[nodiscard]] std::span<const Interval> row_ranges() const { return row_ranges_; }

  void set_max_shape(std::span<const std::uint64_t> max_shape);

  void select_all();
  void select_none() { select(Nothing{}); }
  void select_hyperslab(const Hyperslab& hyperslab);
  void combine_hyperslab(SetOp op, const Hyperslab& hyperslab);

  // `coordinates` holds `count` points, one after another.
  void select_points(PointsOp op, std::size_t count, const std::uint64_t* coordinates);

  // Selects points by their row-major offsets.
  void select_offsets(std::span<const std::uint64_t> offsets);

  // Selects every combination of one coordinate from each axis.
  void select_axes(std::span<const AxisChoice> axes);

  // Selects all that lies from each start to just before its stop on the first axis, range by
  // range.
  void select_ranges(std::span<const std::uint64_t> starts, const std::uint64_t* stops);

  // Selects the elements whose byte is not 0. `mask` has one for each, in row-major order.
  void select_mask(Bytes mask);

  // Takes a selection that is known to lie inside the extent.
  void select(Selection selection);

 private:
  using Slices = FixedVector<Slice, kMaxRank>;

  // Fills `slices`, or returns false if the hyperslab is empty.
  bool to_slices(const Hyperslab& hyperslab, Slices& slices) const;
  [[nodiscard]] Selection resolve() const;

  Extent extent_;
  // The selection is `base_` with these changes, which are put off since they often come in
  // thousands: edits to a region, or points to prepend, the newest last.
  Selection base_;
  RegionEdits edits_;
  std::vector<Index> prepended_;
  std::vector<Interval> row_ranges_;  // Unless this is empty, it takes the place of all three.
  Index ranged_count_ = 0;
  Lazy<Selection> resolved_;
};

}  // namespace slab
