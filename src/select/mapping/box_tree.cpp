#include "select/mapping/box_tree.hpp"

#include <algorithm>
#include <numeric>

#include "select/mapping/intersection.hpp"

namespace slab {

BoxTree::BoxTree(std::span<const NumberedBox* const> boxes) : order_(boxes.size()) {
  if (boxes.empty()) return;
  rank_ = boxes[0]->axes.size();
  std::iota(order_.begin(), order_.end(), std::size_t{0});
  bounds_.resize((2 * boxes.size() - 1) * rank_);
  build(0, {0, std::ssize(boxes)}, boxes);
}

void BoxTree::build(std::size_t node, Interval range, std::span<const NumberedBox* const> boxes) {
  const std::span own = std::span(order_).subspan(range.begin, range.size());
  std::size_t widest = 0;
  double best_ratio = -1;
  for (std::size_t axis = 0; axis < rank_; ++axis) {
    Interval all{kMaxElements, 0};
    double sum_of_lengths = 0;
    for (const std::size_t box : own) {
      const Slice& slice = boxes[box]->axes[axis].slice;
      all = {std::min(all.begin, slice.start), std::max(all.end, slice.end())};
      sum_of_lengths += static_cast<double>(slice.end() - slice.start);
    }
    bounds_[node * rank_ + axis] = all;
    // Halving pays most where the boxes are short beside the whole.
    const double ratio = static_cast<double>(all.size()) / sum_of_lengths;
    if (ratio > best_ratio) {
      best_ratio = ratio;
      widest = axis;
    }
  }
  if (own.size() == 1) return;
  const Index half = range.size() / 2;
  if (rank_ > 0) {
    std::ranges::nth_element(own, own.begin() + half, {},
                             [&](std::size_t box) { return boxes[box]->axes[widest].slice.start; });
  }
  build(node + 1, {range.begin, range.begin + half}, boxes);
  build(node + 2 * half, {range.begin + half, range.end}, boxes);
}

template <class Touches>
void BoxTree::descend(std::size_t node, Interval range, const Touches& touches,
                      Visitor visit) const {
  if (range.size() == 0) return;
  for (std::size_t axis = 0; axis < rank_; ++axis) {
    if (!touches(axis, bounds_[node * rank_ + axis])) return;
  }
  if (range.size() == 1) return visit(order_[range.begin]);
  const Index half = range.size() / 2;
  descend(node + 1, {range.begin, range.begin + half}, touches, visit);
  descend(node + 2 * half, {range.begin + half, range.end}, touches, visit);
}

void BoxTree::visit_near(const NumberedBox& box, Visitor visit) const {
  const auto touches = [&](std::size_t axis, Interval bounds) {
    const Slice& slice = box.axes[axis].slice;
    return next_coordinate(slice, bounds.begin) < std::min(bounds.end, slice.end());
  };
  descend(0, {0, std::ssize(order_)}, touches, visit);
}

void BoxTree::visit_near(Coordinates point, Visitor visit) const {
  const auto touches = [&](std::size_t axis, Interval bounds) {
    return point[axis] >= bounds.begin && point[axis] < bounds.end;
  };
  descend(0, {0, std::ssize(order_)}, touches, visit);
}

}  // namespace slab
