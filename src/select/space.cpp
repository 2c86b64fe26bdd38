#include "select/space.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "select/index_lists.hpp"

namespace slab {
namespace {

[[noreturn]] void refuse_to_combine() {
  fail(Cause::bad_argument,
       "a hyperslab cannot be combined with points, index lists, ranges, masks or backward slices");
}

RegionPtr as_region(const Selection& selection) {
  if (std::holds_alternative<Nothing>(selection)) return nullptr;
  if (const auto* region = std::get_if<RegionPtr>(&selection)) return *region;
  const auto* product = std::get_if<Product>(&selection);
  if (product == nullptr) refuse_to_combine();
  FixedVector<Slice, kMaxRank> slices;
  for (const AxisSelection& axis : std::get<Product>(selection).axes) {
    if (!std::holds_alternative<Slice>(axis) || std::get<Slice>(axis).reversed) refuse_to_combine();
    slices.push_back(std::get<Slice>(axis));
  }
  return Region::box(slices);
}

AxisSelection to_axis_selection(const AxisChoice& choice, Index extent) {
  if (choice.indices != nullptr) {
    return make_list(choice.count, [indices = choice.indices, extent](std::size_t i) {
      if (std::cmp_greater_equal(indices[i], extent)) {
        fail(Cause::out_of_range, "the index {} is out of range: the extent is {}", indices[i],
             extent);
      }
      return static_cast<Index>(indices[i]);
    });
  }
  if (choice.step == 0) fail(Cause::bad_argument, "the step is 0");
  if (choice.step > 0) return Slice::checked(choice.start, choice.step, choice.count, 1, extent);
  const std::uint64_t stride = 0 - static_cast<std::uint64_t>(choice.step);
  const std::uint64_t distance = saturating_multiply(choice.count - 1, stride);
  if (distance > choice.start) {
    fail(Cause::out_of_range, "the selection is out of range: start {}, step {}, count {} passes 0",
         choice.start, choice.step, choice.count);
  }
  Slice slice = Slice::checked(choice.start - distance, stride, choice.count, 1, extent);
  slice.reversed = choice.count > 1;
  return slice;
}

Product product_of_rows(std::span<const Interval> ranges, Coordinates shape) {
  IndexList rows;
  for (const Interval range : ranges) {
    for (Index row = range.begin; row < range.end; ++row) rows.push_back(row);
  }
  Product product;
  product.axes.emplace_back(std::move(rows));
  for (const Index extent : shape.subspan(1)) product.axes.emplace_back(Slice::range(0, extent));
  return product;
}

template <class Action>
auto on_axis(std::size_t axis, const Action& action) {
  return in_context([&] { return fmt::format("axis {}", axis); }, action);
}

}  // namespace

Extent Extent::fixed(std::span<const std::uint64_t> extents) {
  Extent extent{.shape = checked_shape(extents), .max_shape = {}};
  extent.max_shape.assign(extents);
  return extent;
}

// NOLINTNEXTLINE(modernize-pass-by-value): an Extent has nothing to move.
Space::Space(const Extent& extent) : extent_(extent) {
  select_all();
}

const Selection& Space::selection() const {
  if (edits_.empty() && prepended_.empty() && row_ranges_.empty()) return base_;
  return resolved_.get([this] { return resolve(); });
}

Selection Space::resolve() const {
  if (!row_ranges_.empty()) return product_of_rows(row_ranges_, shape());
  if (!edits_.empty()) {
    RegionPtr region = edits_.apply(as_region(base_));
    return region != nullptr ? Selection(std::move(region)) : Nothing{};
  }
  const std::vector<Index>& rest = std::get<Points>(base_).offsets;
  Points points{{prepended_.rbegin(), prepended_.rend()}};
  points.offsets.insert(points.offsets.end(), rest.begin(), rest.end());
  return points;
}

void Space::select(Selection selection) {
  base_ = std::move(selection);
  edits_.clear();
  prepended_.clear();
  row_ranges_.clear();
  resolved_.reset();
}

void Space::set_max_shape(std::span<const std::uint64_t> max_shape) {
  if (!std::ranges::equal(shape(), max_shape, [](Index now, std::uint64_t most) {
        return std::cmp_less_equal(now, most);
      })) {
    fail(Cause::bad_argument, "the maximum shape {} is less than the shape {}", to_text(max_shape),
         to_text(shape()));
  }
  std::ranges::copy(max_shape, extent_.max_shape.begin());
}

void Space::select_all() {
  if (extent_.size() == 0) return select_none();
  Product product;
  product.axes.reserve(shape().size());
  for (const Index extent : shape()) product.axes.emplace_back(Slice::range(0, extent));
  select(std::move(product));
}

bool Space::to_slices(const Hyperslab& hyperslab, Slices& slices) const {
  if (shape().empty()) {
    fail(Cause::bad_argument, "a {} space has no axes to select a hyperslab on",
         extent_.is_null ? "null" : "scalar");
  }
  const auto or_one = [](const std::uint64_t* values, std::size_t axis) {
    return values != nullptr ? values[axis] : 1;
  };
  bool empty = false;
  for (std::size_t axis = 0; axis < shape().size(); ++axis) {
    if (or_one(hyperslab.stride, axis) == 0) {
      fail(Cause::bad_argument, "axis {}: the stride is 0, and must be at least 1", axis);
    }
    empty = empty || hyperslab.count[axis] == 0 || or_one(hyperslab.block, axis) == 0;
  }
  for (std::size_t axis = 0; axis < shape().size() && !empty; ++axis) {
    slices.push_back(on_axis(axis, [&] {
      return Slice::checked(hyperslab.start[axis], or_one(hyperslab.stride, axis),
                            hyperslab.count[axis], or_one(hyperslab.block, axis), shape()[axis]);
    }));
  }
  return !empty;
}

void Space::select_hyperslab(const Hyperslab& hyperslab) {
  Slices slices;
  if (!to_slices(hyperslab, slices)) return select_none();
  select(Product{{slices.begin(), slices.end()}});
}

void Space::combine_hyperslab(SetOp op, const Hyperslab& hyperslab) {
  Slices slices;
  const bool has_elements = to_slices(hyperslab, slices);
  if (!row_ranges_.empty()) refuse_to_combine();
  if (edits_.empty()) {
    as_region(base_);  // Refuses now what resolve() would refuse later.
  } else if (const Selection* resolved = resolved_.find()) {
    select(*resolved);  // A caller who looks after every edit does not pay for each again.
  }
  if (op == SetOp::either && has_elements) {
    edits_.push_or(slices);
  } else {
    edits_.push(op, has_elements ? Region::box(slices) : nullptr, shape());
  }
  resolved_.reset();
}

void Space::select_offsets(std::span<const std::uint64_t> offsets) {
  const std::uint64_t size = extent_.size();
  std::vector<Index> checked = make_list(offsets.size(), [offsets, size](std::size_t i) {
    if (offsets[i] >= size) {
      fail(Cause::out_of_range, "index {} is out of range: there are {} elements", offsets[i],
           size);
    }
    return static_cast<Index>(offsets[i]);
  });
  if (offsets.empty()) return select_none();
  if (!shape().empty()) return select(Points{std::move(checked)});
  if (offsets.size() > 1) fail(Cause::bad_argument, "a scalar's element can be selected only once");
  select_all();
}

void Space::select_points(PointsOp op, std::size_t count, const std::uint64_t* coordinates) {
  if (shape().empty()) {
    fail(Cause::bad_argument, "a scalar or null space has no axes to select points on");
  }
  std::vector<Index> offsets = offsets_of_points(count, coordinates, shape());
  auto* points = std::get_if<Points>(&base_);
  if (op == PointsOp::set || points == nullptr) {  // libhdf5 too drops a selection of another kind.
    return select(offsets.empty() ? Selection() : Points{std::move(offsets)});
  }
  if (op == PointsOp::append) {
    points->offsets.insert(points->offsets.end(), offsets.begin(), offsets.end());
  } else {
    prepended_.insert(prepended_.end(), offsets.rbegin(), offsets.rend());
  }
  resolved_.reset();
}

void Space::select_axes(std::span<const AxisChoice> axes) {
  if (axes.size() != shape().size()) {
    fail(Cause::bad_argument, "expected {} axes, found {}", shape().size(), axes.size());
  }
  Product product;
  FixedVector<std::uint64_t, kMaxRank> counts;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    counts.push_back(axes[axis].count);
    if (counts.back() == 0) continue;
    product.axes.push_back(
        on_axis(axis, [&] { return to_axis_selection(axes[axis], shape()[axis]); }));
  }
  if (Extent::fixed(counts).size() == 0 || extent_.is_null) return select_none();
  select(std::move(product));
}

void Space::select_ranges(std::span<const std::uint64_t> starts, const std::uint64_t* stops) {
  if (shape().empty()) {
    fail(Cause::bad_argument, "a scalar or null space has no axis to select ranges on");
  }
  std::vector<Interval> ranges;
  Index rows = 0;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    if (starts[i] > stops[i]) {
      fail(Cause::bad_argument, "range {} starts at {}, after its stop {}", i, starts[i], stops[i]);
    }
    if (std::cmp_greater(stops[i], shape()[0])) {
      fail(Cause::out_of_range, "range {} is out of range: it stops at {}, and the extent is {}", i,
           stops[i], shape()[0]);
    }
    const Interval range{static_cast<Index>(starts[i]), static_cast<Index>(stops[i])};
    rows = checked_add(rows, range.size(), Cause::limit, "the number of rows");
    if (!ranges.empty() && ranges.back().end == range.begin) {
      ranges.back().end = range.end;
    } else if (range.size() > 0) {
      ranges.push_back(range);
    }
  }
  std::vector<std::uint64_t> lengths(shape().begin(), shape().end());
  lengths[0] = rows;
  const Index count = Extent::fixed(lengths).size();
  select_none();
  if (count > 0) row_ranges_ = std::move(ranges);
  ranged_count_ = count;
}

void Space::select_mask(Bytes mask) {
  if (std::ssize(mask) != extent_.size()) {
    fail(Cause::bad_argument, "expected a mask of {} bytes, one for each element, found {}",
         extent_.size(), mask.size());
  }
  const Index count = count_nonzero(mask);
  if (count == 0) return select_none();
  if (count == extent_.size()) return select_all();
  select(Points{offsets_of_nonzero(mask, count)});
}

}  // namespace slab
