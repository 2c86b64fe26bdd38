#include "select/mapping/excerpt_builder.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace slab {
namespace {

using Loops = FixedVector<Loop, kMaxLoops>;

// The loops of a pattern that move along one axis of a space.
struct AxisLoops {
  std::size_t count = 0;
  std::size_t outermost = 0;
  std::size_t innermost = 0;
  std::size_t shortest = 0;
  Index inner_reach = 0;  // All but the outermost move this many coordinates together.
};

}  // namespace

void ExcerptBuilder::add(const Pattern& pattern) {
  PatternBuilder merged(pattern.chunk_offset, pattern.memory_offset);
  for (const Loop& loop : pattern.loops) merged.add(loop);
  cut_up(merged.pattern());
}

void ExcerptBuilder::pass_on_if_full() {
  if (excerpt_.boxes().size() >= limits_.boxes ||
      excerpt_.point_offsets().size() >= limits_.points) {
    finish();
  }
}

void ExcerptBuilder::finish() {
  if (excerpt_.size() > 0) receive_(std::exchange(excerpt_, Excerpt(shape_)));
}

void ExcerptBuilder::add_stretch(Interval offsets, Index first_ordinal) {
  PatternBuilder stretch(first_ordinal, offsets.begin);
  stretch.add({offsets.size(), 1, 1, nullptr});
  add(stretch.pattern());
}

// A pattern is a box if each loop stays on one axis, and each axis has no more than a loop over
// blocks and one within them. Any other is cut up until its parts are.
void ExcerptBuilder::cut_up(const Pattern& pattern) {
  const auto is_listed = [](const Loop& loop) { return loop.pairs != nullptr; };
  if (pattern.size() < Excerpt::kLeastBoxSize || std::ranges::any_of(pattern.loops, is_listed)) {
    excerpt_.add_points(pattern);
    return pass_on_if_full();
  }
  const Shape steps = row_major_steps(shape_);
  const Shape first = coordinates_at(pattern.memory_offset, shape_);
  std::array<AxisLoops, kMaxRank> axes{};
  for (std::size_t i = 0, axis = 0; i < pattern.loops.size(); ++i) {
    const Loop& loop = pattern.loops[i];
    while (steps[axis] > loop.memory_step) ++axis;
    if (loop.memory_step % steps[axis] != 0) return add_turn_by_turn(pattern, i);
    AxisLoops& own = axes[axis];
    if (own.count++ == 0) {
      own.outermost = own.shortest = i;
    } else {
      own.inner_reach += (loop.count - 1) * (loop.memory_step / steps[axis]);
    }
    own.innermost = i;
    if (loop.count < pattern.loops[own.shortest].count) own.shortest = i;
  }

  NumberedBox box{pattern.chunk_offset, std::vector<NumberedSlice>(steps.size())};
  for (std::size_t axis = steps.size(); axis-- > 0;) {
    const AxisLoops& own = axes[axis];
    box.axes[axis] = NumberedSlice::evenly(Slice::range(first[axis], 1), 0);
    if (own.count == 0) continue;
    const Loop& outer = pattern.loops[own.outermost];
    const Loop& inner = pattern.loops[own.innermost];
    const Index stride = outer.memory_step / steps[axis];
    if (first[axis] + (outer.count - 1) * stride + own.inner_reach >= shape_[axis]) {
      return add_across_rows(pattern, own.outermost, axis, own.inner_reach);
    }
    if (own.count > 2 || (own.count == 2 && inner.memory_step != steps[axis])) {
      return add_turn_by_turn(pattern, own.shortest);
    }
    box.axes[axis] = {{first[axis], stride, outer.count, own.count == 2 ? inner.count : 1, false},
                      outer.chunk_step,
                      inner.chunk_step};
  }
  excerpt_.add_box(box);
  pass_on_if_full();
}

void ExcerptBuilder::add_turns(const Pattern& pattern, std::size_t loop, Interval turns) {
  Loops loops;
  for (std::size_t i = 0; i < pattern.loops.size(); ++i) {
    if (i == loop && turns.size() == 1) continue;
    loops.push_back(pattern.loops[i]);
    if (i == loop) loops.back().count = turns.size();
  }
  const OffsetPair shift = pattern.loops[loop].at(turns.begin);
  cut_up({pattern.chunk_offset + shift.chunk, pattern.memory_offset + shift.memory, loops});
}

void ExcerptBuilder::add_turn_by_turn(const Pattern& pattern, std::size_t loop) {
  for (Index turn = 0; turn < pattern.loops[loop].count; ++turn) {
    add_turns(pattern, loop, {turn, turn + 1});
  }
}

// The loop runs past the end of the axis, and on into the next row. Rows that it crosses alike
// become a loop of their own.
void ExcerptBuilder::add_across_rows(const Pattern& pattern, std::size_t loop, std::size_t axis,
                                     Index inner_reach) {
  const Loop& whole = pattern.loops[loop];
  const Index extent = shape_[axis];
  const Index step = row_major_steps(shape_)[axis];
  const Index stride = whole.memory_step / step;
  for (Index turn = 0; turn < whole.count;) {
    const OffsetPair shift = whole.at(turn);
    const Index room =
        extent - (pattern.memory_offset + shift.memory) / step % extent - inner_reach;
    const Index fitting =
        std::clamp<Index>(ceil_div(std::max<Index>(room, 0), stride), 1, whole.count - turn);
    const Index rows = room > 0 && fitting * stride == extent ? (whole.count - turn) / fitting : 1;
    if (rows == 1 || fitting == 1) {
      add_turns(pattern, loop, {turn, turn + fitting});
      turn += fitting;
      continue;
    }
    Loops loops;
    for (std::size_t i = 0; i < pattern.loops.size(); ++i) {
      if (i == loop) {
        loops.push_back({rows, fitting * whole.chunk_step, fitting * whole.memory_step, nullptr});
      }
      loops.push_back(pattern.loops[i]);
      if (i == loop) loops.back().count = fitting;
    }
    cut_up({pattern.chunk_offset + shift.chunk, pattern.memory_offset + shift.memory, loops});
    turn += rows * fitting;
  }
}

}  // namespace slab
