#include "query/reduce/cell_walk.hpp"

#include <algorithm>

namespace slab {
namespace {

// Merging a lane costs as much as adding some ten numbers to it, so each is to get at least so
// many.
constexpr Index kLeastStripsPerPass = 32;

// A shorter run of a binned axis does not pay for a pass of its own.
constexpr Index kLeastLoneRun = 512;

Index size_of_element(Scalar scalar) {
  if (scalar == Scalar::other) return 2 * sizeof(double);
  return with_scalar_type(scalar, [](auto zero) { return sizeof zero; });
}

// Visits each output that these positions feed, and its share of them.
template <class Visit>
void for_each_run(const CutAxis& axis, Interval positions, const Visit& visit) {
  for (Index output = axis.output_at(positions.begin); positions.size() > 0; ++output) {
    const Index end = std::min(axis.first_position_of(output + 1), positions.end);
    visit(output, Interval{positions.begin, end});
    positions.begin = end;
  }
}

}  // namespace

CellWalk::CellWalk(std::span<const CutAxis> axes, const Recipe& recipe, Scalar scalar,
                   Skipping skipping)
    : axes_(axes),
      recipe_(recipe),
      scalar_(scalar),
      element_size_(size_of_element(scalar)),
      skipping_(skipping),
      loops_(strip_loops(scalar)),
      ordinal_weights_(axes.size(), 0) {
  lanes_.has_whole_ordinals = std::ranges::none_of(
      axes, [](const CutAxis& axis) { return axis.is_reduced() && axis.is_reordered(); });
  Index weight = 1;
  for (std::size_t axis = axes.size(); axis-- > 0;) {
    if (axes[axis].is_reduced())
      ordinal_weights_[axis] = std::exchange(weight, weight * axes[axis].size());
  }
}

void CellWalk::begin(const Box& box, const CellElements& elements, Partial& partial) {
  cell_ = box;
  elements_ = elements;
  partial_ = &partial;
  steps_ = {box.size(), {}};
  Offsets step{1, 1, 1};
  for (std::size_t axis = box.size(); axis-- > 0;) {
    const bool is_reduced = axes_[axis].is_reduced();
    if (lanes_.has_whole_ordinals) step.ordinal = ordinal_weights_[axis];
    steps_[axis] = {step.element, is_reduced ? 0 : step.output, is_reduced ? step.ordinal : 0};
    step.element *= box[axis].size();
    step.output *= partial.window()[axis].size();
    if (is_reduced) step.ordinal *= box[axis].size();
  }
}

void CellWalk::add(const Box& cell, const CellElements& elements, Partial& partial) {
  begin(cell, elements, partial);
  add_axes(0, {}, {elements.first, 0, lanes_.has_whole_ordinals ? whole_ordinal(cell, 0) : 0});
}

// Adds a loop for each axis from this one on. A binned axis makes a nest of each of its runs.
void CellWalk::add_axes(std::size_t axis, Nest nest, Offsets first) {
  if (axis == axes_.size()) return add_nest(nest, first);
  const CutAxis& along = axes_[axis];
  const Interval positions = cell_[axis];
  const Offsets step = steps_[axis];
  const auto descend = [&](Index output, Interval run, const Offsets& own_step) {
    Nest inner = nest;
    if (!nest.empty() && nest.back().step == Offsets().moved(own_step, run.size())) {
      inner.back() = {nest.back().count * run.size(), own_step, nullptr};
    } else if (run.size() > 1) {
      inner.push_back({run.size(), own_step, nullptr});
    }
    add_axes(
        axis + 1, inner,
        {first.element + (run.begin - positions.begin) * step.element,
         first.output + (output - partial_->window()[axis].begin) * step.output, first.ordinal});
  };
  if (!along.is_binned()) return descend(along.output_at(positions.begin), positions, step);
  const bool is_innermost = std::ranges::all_of(
      axes_.subspan(axis + 1), [](const CutAxis& later) { return later.size() == 1; });
  if (is_innermost && along.size() / along.output_count() < kLeastLoneRun) {
    return add_short_runs(axis, nest, first);
  }
  for_each_run(along, positions,
               [&](Index output, Interval run) { descend(output, run, {step.element, 0, 0}); });
}

// Each position gets a lane, and a list says which output that is merged into.
void CellWalk::add_short_runs(std::size_t axis, Nest nest, Offsets first) {
  PerLane<Index> outputs;
  nest.push_back({0, {1, 0, 0}, outputs.data()});
  Index& count = nest.back().count;
  const auto flush = [&] {
    add_nest(nest, first);
    first.element += std::exchange(count, 0);
  };
  for_each_run(axes_[axis], cell_[axis], [&](Index output, Interval run) {
    for (Index i = 0; i < run.size(); ++i) {
      if (count == kMaxLanes) flush();
      outputs[count++] = output - partial_->window()[axis].begin;
    }
  });
  flush();
}

// The inner loops go into the lanes, as far as they fit. What a loop has left over beyond a
// multiple of its lanes becomes a nest of its own.
void CellWalk::add_nest(Nest nest, Offsets first) {
  Index depth = 1;
  for (const Nested& loop : nest) depth *= loop.is_reduced() ? loop.count : 1;
  Nest in_lanes;
  Nest outer = nest;
  Index room = kMaxLanes;
  for (std::size_t k = nest.size(); k-- > 0 && room > 1;) {
    Nested& loop = nest[k];
    const Index most = loop.is_reduced() ? std::min(room, depth / kLeastStripsPerPass) : room;
    const auto part = static_cast<Index>(std::bit_floor<std::uint64_t>(std::max<Index>(most, 1)));
    const Index taken = loop.count <= most ? loop.count : part;
    if (const Index rest = loop.count % taken; rest != 0) {
      Nest last = nest;
      last[k].count = rest;
      loop.count -= rest;
      add_nest(last, first.moved(loop.step, loop.count));
    }
    in_lanes.push_back({taken, loop.step, loop.outputs});
    outer[k] = {loop.count / taken, Offsets().moved(loop.step, taken), nullptr};
    room /= taken;
    if (loop.is_reduced()) depth /= taken;
  }
  lay_out_lanes(in_lanes);
  Nest kept;
  Nest reduced;
  for (const Nested& loop : outer) {
    if (loop.count > 1) (loop.is_reduced() ? reduced : kept).push_back(loop);
  }
  make_passes(kept, reduced, first);
}

// Here the innermost loop comes first.
void CellWalk::lay_out_lanes(const Nest& in_lanes) {
  lanes_.count = lanes_.run = 1;
  lanes_.elements[0] = lanes_.outputs[0] = lanes_.ordinals[0] = 0;
  for (const Nested& loop : in_lanes) {
    const Index inner = lanes_.count;
    for (Index turn = loop.count; turn-- > 0;) {
      const Offsets shift = Offsets().moved(loop.step, turn);
      const Index output = loop.outputs != nullptr ? loop.outputs[turn] : shift.output;
      for (Index i = 0; i < inner; ++i) {
        lanes_.elements[turn * inner + i] = lanes_.elements[i] + shift.element;
        lanes_.outputs[turn * inner + i] = lanes_.outputs[i] + output;
        lanes_.ordinals[turn * inner + i] = lanes_.ordinals[i] + shift.ordinal;
      }
    }
    if (lanes_.run == inner && loop.step.element == inner) lanes_.run *= loop.count;
    lanes_.count *= loop.count;
  }
  Index sharing = 1;
  for (std::size_t k = 0; k < in_lanes.size() && in_lanes[k].is_reduced(); ++k) {
    sharing *= in_lanes[k].count;
  }
  lanes_.group = Index{1} << std::countr_zero<std::uint64_t>(sharing);
  lanes_.are_groups_dense = true;
  for (Index lane = 0, output = 0; lane < lanes_.count; lane += lanes_.group) {
    lanes_.are_groups_dense &= lanes_.outputs[lane] == output++;
  }
}

void CellWalk::make_passes(std::span<const Nested> kept, std::span<const Nested> reduced,
                           Offsets first) {
  if (!kept.empty()) {
    for (Index turn = 0; turn < kept[0].count; ++turn) {
      make_passes(kept.subspan(1), reduced, first.moved(kept[0].step, turn));
    }
    return;
  }
  for (const auto& tallies : partial_->tallies()) tallies->begin_pass(lanes_, first.output);
  add_strips(reduced, first);
  add_filled_strips();
  for (const auto& tallies : partial_->tallies()) {
    tallies->end_pass([this](Index ordinal) { return whole_ordinal(cell_, ordinal); });
  }
}

void CellWalk::add_strips(std::span<const Nested> reduced, Offsets first) {
  const Nested loop = reduced.empty() ? Nested{1, {}, nullptr} : reduced[0];
  for (Index turn = 0; turn < loop.count; ++turn) {
    const Offsets at = first.moved(loop.step, turn);
    if (reduced.size() > 1) {
      add_strips(reduced.subspan(1), at);
      continue;
    }
    Strip& strip = strips_[filled_count_++];
    fill_strip(strip, at.element);
    strip.ordinal = at.ordinal;
    if (filled_count_ == strips_.size()) add_filled_strips();
  }
}

void CellWalk::add_filled_strips() {
  const Strips filled(strips_.data(), std::exchange(filled_count_, 0));
  if (filled.empty()) return;
  for (const auto& tallies : partial_->tallies()) tallies->add(filled);
}

void CellWalk::fill_strip(Strip& strip, Index element) const {
  const Byte* const first = elements_.data + element * element_size_;
  const bool looks_at_values = (skipping_.nans || skipping_.infinities) && loops_.skip != nullptr;
  strip.count = lanes_.count;
  if (recipe_.needs_reals() || looks_at_values) loops_.take_reals(first, lanes_, strip);
  if (recipe_.needs_wholes()) loops_.take_wholes(first, lanes_, strip);
  strip.has_keeps = elements_.validity != nullptr;
  for (Index lane = 0; strip.has_keeps && lane < lanes_.count; ++lane) {
    const std::uint64_t bit = element + lanes_.elements[lane];
    strip.keeps[lane] = elements_.validity[bit / 32] >> (bit % 32) & 1U;
  }
  if (looks_at_values) loops_.skip(skipping_, strip);
}

Index CellWalk::whole_ordinal(const Box& cell, Index ordinal) const {
  Index whole = 0;
  for (std::size_t axis = axes_.size(); axis-- > 0;) {
    if (ordinal_weights_[axis] == 0) continue;
    const Index size = cell[axis].size();
    const Index outer = ordinal < size ? 0 : quotient(ordinal, size);
    whole +=
        axes_[axis].place_at(cell[axis].begin + ordinal - outer * size) * ordinal_weights_[axis];
    ordinal = outer;
  }
  return whole;
}

void CellWalk::add_unwritten(const Box& box, const Byte* fill, Partial& partial) {
  static constexpr std::uint32_t kNotValid = 0;
  begin(box, {fill, skipping_.invalid ? &kNotValid : nullptr, 0}, partial);
  lay_out_lanes({});
  Strip& strip = strips_[0];
  fill_strip(strip, 0);
  strip.ordinal = 0;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    if (ordinal_weights_[axis] == 0) continue;
    strip.ordinal += axes_[axis].least_place(box[axis]) * ordinal_weights_[axis];
  }
  add_repeats(0, 0, 1);
}

void CellWalk::add_repeats(std::size_t axis, Index output, Index times) {
  const Index first = output + (cell_[axis].begin - partial_->window()[axis].begin);
  const auto repeat = [&](Interval outputs, Index how_often) {
    for (const auto& it : partial_->tallies()) it->add_repeated(outputs, strips_[0], how_often);
  };
  const bool is_last = axis + 1 == axes_.size();
  if (is_last && axes_[axis].is_kept()) return repeat({first, first + cell_[axis].size()}, times);
  for_each_run(axes_[axis], cell_[axis], [&](Index along, Interval run) {
    const Index at = output + (along - partial_->window()[axis].begin) * steps_[axis].output;
    if (is_last) return repeat({at, at + 1}, times * run.size());
    add_repeats(axis + 1, at, times * run.size());
  });
}

void CellWalk::add_from_device(const Box& cell, const CellElements& elements,
                               const DeviceTarget& target, Partial& partial) const {
  ReducedBox box{elements.data, scalar_, elements.validity, skipping_, elements.has_raw_booleans};
  Index step = 1;
  for (std::size_t axis = axes_.size(); axis-- > 0; step *= cell[axis].size()) {
    (axes_[axis].is_reduced() ? box.reduced : box.kept).enclose(cell[axis].size(), step);
  }
  for (const auto& tallies : partial.tallies()) {
    tallies->add_from_device(target, box,
                             [&](Index ordinal) { return whole_ordinal(cell, ordinal); });
  }
}

}  // namespace slab
