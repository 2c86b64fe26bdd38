#include "query/reduce/partial.hpp"

namespace slab {
namespace {

// Returns the last axis along which the box is longer than 1, or else its first. It has a rank.
std::size_t row_axis_of(const Box& box) {
  std::size_t axis = box.size() - 1;
  while (axis > 0 && box[axis].size() == 1) --axis;
  return axis;
}

// Visits the first coordinates of each of the box's rows along this axis, in row-major order.
template <class Visit>
void for_each_row(const Box& box, std::size_t row_axis, const Visit& visit) {
  Shape at;
  for (const Interval& interval : box) at.push_back(interval.begin);
  for (bool has_more = true; has_more;) {
    visit(at);
    has_more = false;
    for (std::size_t axis = row_axis; axis-- > 0 && !has_more;) {
      has_more = ++at[axis] < box[axis].end;
      if (!has_more) at[axis] = box[axis].begin;
    }
  }
}

}  // namespace

void Partial::reset(const Box& window) {
  window_ = window;
  for (const auto& tallies : tallies_) tallies->reset(element_count(sizes_of(window)));
}

void Partial::merge(const Partial& other) {
  const Box both = box_around(window_, other.window_);
  if (sizes_of(both) != sizes_of(window_)) {
    Partial larger(*recipe_);
    larger.reset(both);
    larger.merge_inner(*this);
    *this = std::move(larger);
  }
  merge_inner(other);
}

void Partial::merge_inner(const Partial& inner) {
  const Shape sizes = sizes_of(window_);
  const Shape steps = row_major_steps(sizes);
  // A row runs on through all later axes on which the windows agree.
  std::size_t row_axis = sizes.size() - 1;
  while (row_axis > 0 && inner.window_[row_axis].size() == sizes[row_axis]) --row_axis;
  const Index length = inner.window_[row_axis].size() * steps[row_axis];
  Index from = 0;
  for_each_row(inner.window_, row_axis, [&](const Shape& at) {
    Index first = 0;
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      first += (at[axis] - window_[axis].begin) * steps[axis];
    }
    for (std::size_t i = 0; i < tallies_.size(); ++i) {
      tallies_[i]->merge({first, first + length}, *inner.tallies_[i], from);
    }
    from += length;
  });
}

void Partial::write(std::span<const CutAxis> axes) const {
  if (axes.empty()) return recipe_->write(tallies_, 0, std::array{OffsetPair{0, 0}});
  Shape result_shape;
  for (const CutAxis& axis : axes) result_shape.push_back(axis.output_count());
  const Shape steps = row_major_steps(result_shape);
  const auto offset_of = [&](std::size_t axis, Index output) {
    return (axes[axis].is_kept() ? axes[axis].place_at(output) : output) * steps[axis];
  };
  FixedVector<OffsetPair, kMaxLanes> numbers;
  Index written = 0;
  const auto flush = [&] {
    recipe_->write(tallies_, written, numbers);
    written += std::ssize(numbers);
    numbers.clear();
  };
  const std::size_t row_axis = row_axis_of(window_);
  for_each_row(window_, row_axis, [&](const Shape& at) {
    Index first = 0;
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      if (axis != row_axis) first += offset_of(axis, at[axis]);
    }
    for (Index output = at[row_axis]; output < window_[row_axis].end; ++output) {
      if (std::ssize(numbers) == kMaxLanes) flush();
      numbers.push_back({0, first + offset_of(row_axis, output)});
    }
  });
  flush();
}

std::unique_ptr<Partial> MergeTree::hand_in(TaskId task, std::unique_ptr<Partial>& partial) {
  std::unique_ptr<Partial> own = std::move(partial);
  for (int level = 0; task.count > 1;
       ++level, task.number /= 2, task.count = ceil_div(task.count, 2)) {
    if ((task.number ^ 1) == task.count) continue;  // It has no partner on this level.
    {
      const Pair pair{task.group, level, task.number / 2};
      const std::scoped_lock lock(mutex_);
      auto partner = waiting_.extract(pair);
      if (partner.empty()) {
        waiting_.emplace(pair, std::move(own));
        return nullptr;
      }
      partial = std::move(partner.mapped());
    }
    if (task.number % 2 == 1) std::swap(own, partial);
    own->merge(*partial);
  }
  return own;
}

}  // namespace slab
