#include "select/mapping/partition.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "base/error.hpp"
#include "select/mapping/intersection.hpp"
#include "select/region_edits.hpp"

namespace slab {
namespace {

RegionPtr region_of_box(const NumberedBox& box) {
  FixedVector<Slice, kMaxRank> slices;
  for (const NumberedSlice& axis : box.axes) {
    const Slice& slice = axis.slice;
    slices.push_back(slice.stride == slice.block ? Slice::range(slice.start, slice.size()) : slice);
  }
  return Region::box(slices);
}

bool holds_point(const NumberedBox& box, Coordinates point) {
  return std::ranges::equal(box.axes, point, [](const NumberedSlice& axis, Index coordinate) {
    return coordinate < axis.slice.end() && next_coordinate(axis.slice, coordinate) == coordinate;
  });
}

// Keeps the order within each cell. It takes linear time unless the meetings are few.
void sort_by_cell(std::vector<Partition::Meeting>& meetings, std::size_t cell_count) {
  if (std::ranges::is_sorted(meetings, {}, &Partition::Meeting::cell)) return;
  if (meetings.size() < cell_count) {
    std::ranges::sort(meetings, {}, [](const auto& it) { return std::pair(it.cell, it.item); });
    return;
  }
  std::vector<std::size_t> next(cell_count);
  for (const Partition::Meeting& meeting : meetings) ++next[meeting.cell];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
  std::vector<Partition::Meeting> sorted(meetings.size());
  for (const Partition::Meeting& meeting : meetings) sorted[next[meeting.cell]++] = meeting;
  meetings = std::move(sorted);
}

}  // namespace

Partition::Partition(Coordinates shape, std::span<const Claim> claims)
    : shape_(shape), max_cells_((1 << 20) + 16 * claims.size()) {
  std::vector<std::size_t> order(claims.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(claims[i].group, i); });
  for (const std::size_t claim : order) {
    const auto add = [&](const NumberedBox& box) { add_cell(cells_, {claim, box}); };
    if (const auto* product = std::get_if<Product>(claims[claim].selection)) {
      for_each_box(*product, add);
    } else {
      for_each_box(*std::get<RegionPtr>(*claims[claim].selection), add);
    }
  }

  RegionEdits all;
  Index sum_of_sizes = 0;
  for (const Claim& claim : claims) {
    all.push(SetOp::either, region_of(*claim.selection), shape);
    sum_of_sizes = std::min(sum_of_sizes + size_of(*claim.selection), kMaxElements + 1);
  }
  const RegionPtr claimed = all.apply(nullptr);
  has_overlaps_ = claimed != nullptr && claimed->size() < sum_of_sizes;
  if (has_overlaps_) remove_overlaps(claims);

  FixedVector<Slice, kMaxRank> whole;
  for (const Index extent : shape) whole.push_back(Slice::range(0, extent));
  add_gaps(combine(Region::box(whole), SetOp::a_not_b, claimed));
  tree_ = make_tree();
}

// Strides that have no small common multiple can cut a space into any number of cells.
void Partition::add_cell(std::vector<Cell>& cells, Cell cell) const {
  if (cells.size() >= max_cells_) {
    fail(Cause::limit, "the mappings cut the dataset into more than {} irregular parts",
         max_cells_);
  }
  cells.push_back(std::move(cell));
}

BoxTree Partition::make_tree() const {
  std::vector<const NumberedBox*> outlines;
  outlines.reserve(cells_.size());
  for (const Cell& cell : cells_) outlines.push_back(&cell.outline());
  return BoxTree(outlines);
}

void Partition::remove_overlaps(std::span<const Claim> claims) {
  const BoxTree tree = make_tree();
  std::vector<Cell> left;
  for (const Cell& cell : cells_) {
    std::set<std::size_t, std::greater<>> later;
    tree.visit_near(cell.box, [&](std::size_t other) {
      if (cells_[other].claim > cell.claim) later.insert(cells_[other].claim);
    });
    RegionPtr rest = region_of_box(cell.box);
    for (auto claim = later.begin(); claim != later.end() && rest != nullptr; ++claim) {
      rest = combine(rest, SetOp::a_not_b, region_of(*claims[*claim].selection));
    }
    if (rest == nullptr) continue;
    if (rest->size() == cell.box.size()) {
      left.push_back(cell);
      continue;
    }
    for_each_box(*rest, [&](const NumberedBox& it) { add_cell(left, {cell.claim, cell.box, it}); });
  }
  cells_ = std::move(left);
}

void Partition::add_gaps(const RegionPtr& gaps) {
  if (gaps == nullptr) return;
  const Shape steps = row_major_steps(shape_);
  for_each_box(*gaps, [&](const NumberedBox& gap) {
    NumberedBox by_offset;
    for (std::size_t axis = 0; axis < steps.size(); ++axis) {
      const Slice& slice = gap.axes[axis].slice;
      by_offset.origin += slice.start * steps[axis];
      by_offset.axes.push_back({slice, slice.stride * steps[axis], steps[axis]});
    }
    add_cell(cells_, {kNobody, std::move(by_offset)});
  });
}

std::vector<Partition::Meeting> Partition::meet(const Excerpt& excerpt) const {
  std::vector<Meeting> meetings;
  meetings.reserve(excerpt.boxes().size() + excerpt.point_offsets().size());
  std::size_t item = 0;
  for (const NumberedBox& box : excerpt.boxes()) {
    tree_.visit_near(box, [&](std::size_t cell) { meetings.push_back({cell, item}); });
    ++item;
  }
  for (const Index offset : excerpt.point_offsets()) {
    const Shape point = coordinates_at(offset, excerpt.shape());
    tree_.visit_near(point, [&](std::size_t cell) {
      if (holds_point(cells_[cell].box, point) && holds_point(cells_[cell].outline(), point)) {
        meetings.push_back({cell, item});
      }
    });
    ++item;
  }
  sort_by_cell(meetings, cells_.size());
  return meetings;
}

void Partition::for_each_pattern(const Excerpt& excerpt, Meeting meeting,
                                 PatternVisitor visit) const {
  const Cell& cell = cells_[meeting.cell];
  if (meeting.item < excerpt.boxes().size()) {
    return for_each_shared_pattern(excerpt.boxes()[meeting.item], cell.box,
                                   cell.uncovered ? &*cell.uncovered : nullptr, visit);
  }
  const std::size_t number = meeting.item - excerpt.boxes().size();
  const Shape point = coordinates_at(excerpt.point_offsets()[number], excerpt.shape());
  Index ordinal = cell.box.origin;
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    ordinal += cell.box.axes[axis].ordinal_of(point[axis]);
  }
  visit({excerpt.point_ordinals()[number], ordinal, {}});
}

}  // namespace slab
