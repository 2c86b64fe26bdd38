#include "select/mapping/excerpt.hpp"

#include <numeric>
#include <utility>

#include "select/mapping/joint_plan.hpp"

namespace slab {

Excerpt::Excerpt(const Selection& selection, Coordinates shape) : Excerpt(shape) {
  const auto add_one = [this](const NumberedBox& box) { add_box(box); };
  std::visit(Overloaded{[](const Nothing&) {},
                        [&](const Product& product) { for_each_box(product, add_one); },
                        [&](const RegionPtr& region) { for_each_box(*region, add_one); },
                        [&](const Points& points) {
                          offsets_ = points.offsets;
                          size_ = std::ssize(offsets_);
                          ordinals_.resize(size_);
                          std::iota(ordinals_.begin(), ordinals_.end(), Index{0});
                        }},
             selection);
}

Excerpt::Excerpt(const Space& space) : Excerpt(space.shape()) {
  if (space.row_ranges().empty()) {
    *this = Excerpt(space.selection(), space.shape());
    return;
  }
  const Shape steps = row_major_steps(shape_);
  NumberedBox box;
  for (std::size_t axis = 0; axis < steps.size(); ++axis) {
    box.axes.push_back(NumberedSlice::evenly(Slice::range(0, shape_[axis]), steps[axis]));
  }
  for (const Interval rows : space.row_ranges()) {
    box.origin = size_;
    box.axes[0].slice = Slice::range(rows.begin, rows.size());
    add_box(box);
  }
}

void Excerpt::add_box(const NumberedBox& box) {
  if (box.size() < kLeastBoxSize) return add_points_of(box);
  boxes_.push_back(box);
  size_ += box.size();
}

void Excerpt::add_points_of(const NumberedBox& box) {
  PatternBuilder pattern(box.origin, 0);
  const Shape steps = row_major_steps(shape_);
  for (std::size_t axis = 0; axis < steps.size(); ++axis) {
    const auto& [slice, block_step, within_step] = box.axes[axis];
    pattern.shift({0, slice.start * steps[axis]});
    if (slice.count > 1)
      pattern.add({slice.count, block_step, slice.stride * steps[axis], nullptr});
    pattern.add({slice.block, within_step, steps[axis], nullptr});
  }
  add_points(pattern.pattern());
}

void Excerpt::add_points(const Pattern& pattern) {
  if (!pattern.loops.empty()) {
    for (Index i = 0; i < pattern.loops[0].count; ++i) add_points(pattern.inner(i));
    return;
  }
  offsets_.push_back(pattern.memory_offset);
  ordinals_.push_back(pattern.chunk_offset);
  ++size_;
}

void Excerpt::break_up_boxes() {
  for (const NumberedBox& box : std::exchange(boxes_, {})) {
    size_ -= box.size();
    add_points_of(box);
  }
}

std::unique_ptr<Plan> Excerpt::plan(const Grid& grid, bool joins_pieces, int threads) const {
  std::vector<std::unique_ptr<Plan>> plans;
  plans.reserve(boxes_.size() + 1);
  for (const NumberedBox& box : boxes_) plans.push_back(plan_box(box, grid));
  if (!offsets_.empty())
    plans.push_back(plan_numbered_points(offsets_, ordinals_, shape_, grid, threads));
  if (plans.size() == 1) return std::move(plans[0]);
  if (!joins_pieces) return chain_plans(std::move(plans));
  Index chunk_count = 1;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    chunk_count *= ceil_div(shape_[axis], grid[axis].chunk_extent);
  }
  return join_plans(std::move(plans), chunk_count);
}

}  // namespace slab
