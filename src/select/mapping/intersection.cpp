#include "select/mapping/intersection.hpp"

#include <numeric>

namespace slab {
namespace {

constexpr std::size_t kMaxSlices = 3;

// Each loop over periods leaves one slice fewer with a gap, and the last loop is within a block.
using SharedLoops = FixedVector<Loop, kMaxSlices + 1>;

struct SharedRun {
  OffsetPair ordinals;
  SharedLoops loops;
};

// Finds the runs that two or three slices share.
class AxisIntersection {
 public:
  AxisIntersection(const NumberedSlice& a, const NumberedSlice& b, const NumberedSlice* within,
                   std::vector<SharedRun>& runs)
      : a_(a), b_(b), runs_(runs), slices_{&a.slice, &b.slice} {
    if (within != nullptr) slices_.push_back(&within->slice);
    Interval window{0, kMaxElements};
    for (const Slice* slice : slices_) {
      window = {std::max(window.begin, slice->start), std::min(window.end, slice->end())};
    }
    search(window);
  }

 private:
  struct Repeat {
    Index count;
    Index step;
  };

  static bool lies_in_one_block(const Slice& slice, Interval window) {
    return slice.stride == 1 ||
           (window.begin - slice.start) % slice.stride + window.size() <= slice.block;
  }

  void search(Interval window) {
    for (const Slice* slice : slices_) window.begin = next_coordinate(*slice, window.begin);
    if (window.size() <= 0) return;
    const Slice* sparsest = nullptr;
    Index period = 1;
    Index soft_end = window.end;  // Nothing would be shared between the window's end and this.
    for (const Slice* slice : slices_) {
      if (lies_in_one_block(*slice, window)) continue;
      if (sparsest == nullptr || slice->stride > sparsest->stride) sparsest = slice;
      period = saturating_multiply(period / std::gcd(period, slice->stride), slice->stride);
      soft_end = std::max(soft_end, next_coordinate(*slice, window.end));
    }
    if (sparsest == nullptr) return add_run(window);

    if (const Index periods = (soft_end - window.begin) / period; periods > 1) {
      repeats_.push_back({periods, period});
      search({window.begin, window.begin + period});
      repeats_.pop_back();
      return search({window.begin + periods * period, window.end});
    }
    for (Index block = window.begin - (window.begin - sparsest->start) % sparsest->stride;
         block < window.end; block += sparsest->stride) {
      search({std::max(block, window.begin), std::min(block + sparsest->block, window.end)});
    }
  }

  void add_run(Interval coordinates) {
    const Index first = coordinates.begin;
    SharedRun& run = runs_.emplace_back();
    run.ordinals = {a_.ordinal_of(first), b_.ordinal_of(first)};
    const auto add_loop = [&](Repeat repeat) {
      run.loops.push_back({repeat.count, a_.ordinal_of(first + repeat.step) - run.ordinals.chunk,
                           b_.ordinal_of(first + repeat.step) - run.ordinals.memory, nullptr});
    };
    for (const Repeat repeat : repeats_) add_loop(repeat);
    if (coordinates.size() > 1) add_loop({coordinates.size(), 1});
  }

  const NumberedSlice& a_;
  const NumberedSlice& b_;
  std::vector<SharedRun>& runs_;
  FixedVector<const Slice*, kMaxSlices> slices_;
  FixedVector<Repeat, kMaxSlices> repeats_;
};

class RunCombiner {
 public:
  // The runs of an axis end at its entry in `ends`.
  RunCombiner(std::span<const SharedRun> runs, Coordinates ends, PatternVisitor visit)
      : runs_(runs), ends_(ends), visit_(visit) {}

  void combine(std::size_t axis, OffsetPair ordinals) {
    if (axis == ends_.size()) return visit_({ordinals.chunk, ordinals.memory, loops_});
    for (Index i = axis == 0 ? 0 : ends_[axis - 1]; i < ends_[axis]; ++i) {
      const SharedRun& run = runs_[i];
      for (const Loop& loop : run.loops) loops_.push_back(loop);
      combine(axis + 1,
              {ordinals.chunk + run.ordinals.chunk, ordinals.memory + run.ordinals.memory});
      for (std::size_t left = run.loops.size(); left > 0; --left) loops_.pop_back();
    }
  }

 private:
  std::span<const SharedRun> runs_;
  Coordinates ends_;
  PatternVisitor visit_;
  FixedVector<Loop, kMaxLoops> loops_;
};

}  // namespace

Index next_coordinate(const Slice& slice, Index from) {
  if (from <= slice.start) return slice.start;
  const Index within = (from - slice.start) % slice.stride;
  return within < slice.block ? from : from - within + slice.stride;
}

void for_each_shared_pattern(const NumberedBox& a, const NumberedBox& b, const NumberedBox* within,
                             PatternVisitor visit) {
  std::vector<SharedRun> runs;
  runs.reserve(a.axes.size());
  Shape ends;
  for (std::size_t axis = 0; axis < a.axes.size(); ++axis) {
    const std::size_t before = runs.size();
    const AxisIntersection found(a.axes[axis], b.axes[axis],
                                 within != nullptr ? &within->axes[axis] : nullptr, runs);
    if (runs.size() == before) return;
    ends.push_back(std::ssize(runs));
  }
  RunCombiner(runs, ends, visit).combine(0, {a.origin, b.origin});
}

}  // namespace slab
