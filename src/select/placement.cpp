#include "select/placement.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>

namespace slab {

// Places a pattern stretch by stretch.
class Placement::Walk {
 public:
  Walk(const Placement& placement, PatternVisitor visit) : placement_(placement), visit_(visit) {}

  void place(const Pattern& pattern) {
    if (pattern.loops.empty()) return list(pattern.chunk_offset, pattern.memory_offset);
    if (pattern.size() >= kMinPatternSize && placement_.place_without_carry(pattern, visit_)) {
      return;
    }
    const Loop& outer = pattern.loops[0];
    if (pattern.loops.size() == 1 && outer.pairs == nullptr && outer.memory_step == 1) {
      return place_row(pattern.chunk_offset, pattern.memory_offset, outer);
    }
    for (Index i = 0; i < outer.count; ++i) place(pattern.inner(i));
  }

  void flush() {
    if (listed_.empty()) return;
    PatternBuilder builder(0, 0);
    builder.add({std::ssize(listed_), 1, 1, listed_.data()});
    visit_(builder.pattern());
    listed_.clear();
  }

 private:
  // Anything shorter is cheaper as part of a list.
  static constexpr Index kMinPatternSize = 16;
  static constexpr std::size_t kListSize = 1024;

  void place_row(Index chunk_offset, Index ordinal, const Loop& row) {
    for (Index done = 0; done < row.count;) {
      const Stretch stretch = placement_.stretch_at(ordinal + done);
      const Index count = std::min(stretch.count, row.count - done);
      const Index rows = std::min(stretch.rows, (row.count - done) / count);
      const Index from = chunk_offset + done * row.chunk_step;
      done += rows * count;
      if (stretch.offset == kOverwritten) continue;
      if (rows * count >= kMinPatternSize) {
        PatternBuilder builder(from, stretch.offset);
        builder.add({rows, count * row.chunk_step, stretch.row_step, nullptr});
        builder.add({count, row.chunk_step, stretch.step, nullptr});
        visit_(builder.pattern());
        continue;
      }
      for (Index r = 0; r < rows; ++r) {
        for (Index i = 0; i < count; ++i) {
          add({from + (r * count + i) * row.chunk_step,
               stretch.offset + r * stretch.row_step + i * stretch.step});
        }
      }
    }
  }

  void list(Index chunk_offset, Index ordinal) {
    const Index offset = placement_.stretch_at(ordinal).offset;
    if (offset != kOverwritten) add({chunk_offset, offset});
  }

  void add(OffsetPair pair) {
    listed_.push_back(pair);
    if (listed_.size() == kListSize) flush();
  }

  const Placement& placement_;
  PatternVisitor visit_;
  FixedVector<OffsetPair, kListSize> listed_;
};

namespace {

// Visits the places of those indices that come again later in the list.
void for_each_overwritten(std::span<const Index> list, FunctionRef<void(Index)> visit) {
  if (std::ranges::adjacent_find(list, std::greater_equal()) == list.end()) return;
  const auto [least, greatest] = std::ranges::minmax(list);
  // A bit for each index saves the sort, if those take no more memory than it would.
  if ((greatest - least) / Index{8 * sizeof(OffsetPair)} < std::ssize(list)) {
    std::vector<bool> is_seen(greatest - least + 1);
    for (Index place = std::ssize(list); place-- > 0;) {
      if (is_seen[list[place] - least]) visit(place);
      is_seen[list[place] - least] = true;
    }
    return;
  }
  std::vector<std::pair<Index, Index>> sorted;
  sorted.reserve(list.size());
  for (const Index index : list) sorted.emplace_back(index, std::ssize(sorted));
  std::ranges::sort(sorted);
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    if (sorted[i - 1].first == sorted[i].first) visit(sorted[i - 1].second);
  }
}

}  // namespace

Placement::Placement(const Selection& selection, Coordinates shape) : is_dense_(false) {
  const Shape steps = row_major_steps(shape);
  if (const auto* region = std::get_if<RegionPtr>(&selection)) {
    region_ = *region;
    region_steps_ = steps;
    end_ = region_stretch_at(region_->size() - 1).offset + 1;
    return;
  }
  if (const auto* points = std::get_if<Points>(&selection)) {
    add_list(points->offsets, 1, 1);
    end_ = std::ranges::max(points->offsets) + 1;
    return;
  }
  const Shape bounds = bounds_of(selection, shape);
  Index weight = size_of(selection);
  end_ = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const AxisSelection& selected = std::get<Product>(selection).axes[axis];
    weight /= size_of(selected);
    end_ += (bounds[axis] - 1) * steps[axis];
    if (const auto* slice = std::get_if<Slice>(&selected)) {
      const Index step = slice->reversed ? -steps[axis] : steps[axis];
      digits_.shift({0, (slice->reversed ? slice->end() - 1 : slice->start) * steps[axis]});
      if (slice->count > 1) {
        digits_.add({slice->count, slice->block * weight, slice->stride * step, nullptr});
      }
      digits_.add({slice->block, weight, step, nullptr});
    } else {
      add_list(std::get<IndexList>(selected), weight, steps[axis]);
    }
  }
  is_dense_ = digits_.pattern().is_contiguous() && digits_.pattern().memory_offset == 0;
}

// A pair's chunk side is 0, or kOverwritten where the same index comes again later.
void Placement::add_list(const std::vector<Index>& list, Index weight, Index step) {
  std::vector<OffsetPair>& pairs = lists_.emplace_back();
  pairs.reserve(list.size());
  for (const Index index : list) pairs.push_back({0, index});
  for_each_overwritten(list, [&](Index place) { pairs[place].chunk = kOverwritten; });
  digits_.add({std::ssize(pairs), weight, step, pairs.data()});
}

Placement::Stretch Placement::region_stretch_at(Index ordinal) const {
  Stretch stretch{.offset = 0};
  const Region* region = region_.get();
  for (const Index step : region_steps_) {
    const Region::Place place = region->place_of(ordinal);
    stretch.offset += place.coordinate * step;
    stretch.count = place.span_end - place.coordinate;
    ordinal = place.inner_ordinal;
    region = place.inner.get();
  }
  return stretch;
}

Placement::Stretch Placement::stretch_at(Index ordinal) const {
  if (region_ != nullptr) return region_stretch_at(ordinal);
  const Pattern digits = digits_.pattern();
  Stretch stretch{.offset = digits.memory_offset};
  Stretch outer{.offset = 0};
  for (const Loop& digit : digits.loops) {
    const Index value = ordinal / digit.chunk_step;
    ordinal -= value * digit.chunk_step;
    const bool listed = digit.pairs != nullptr;
    if (listed && digit.pairs[value].chunk == kOverwritten) return {.offset = kOverwritten};
    outer = stretch;
    stretch = {.offset = stretch.offset + digit.at(value).memory,
               .count = listed ? 1 : digit.count - value,
               .step = digit.memory_step};
    if (!listed && value == 0) {
      stretch.rows = outer.count;
      stretch.row_step = outer.step;
    }
  }
  return stretch;
}

bool Placement::place_without_carry(const Pattern& pattern, PatternVisitor visit) const {
  if (region_ != nullptr || !lists_.empty()) return false;
  const Pattern digits = digits_.pattern();
  const bool one_digit = digits.loops.size() <= 1;  // Then nothing can carry.
  std::array<Index, kMaxLoops> greatest{};          // Each digit takes at most this value.
  // Returns the offset that `ordinals` adds, and counts its digits `times` times.
  const auto add = [&](Index ordinals, Index times) {
    Index offset = 0;
    for (std::size_t k = 0; k < digits.loops.size(); ++k) {
      const Index value = ordinals / digits.loops[k].chunk_step;
      ordinals -= value * digits.loops[k].chunk_step;
      greatest[k] += value * times;
      offset += value * digits.loops[k].memory_step;
    }
    return offset;
  };

  PatternBuilder placed(pattern.chunk_offset, digits.memory_offset);
  Index least = pattern.memory_offset;
  for (Loop loop : pattern.loops) {
    if (loop.pairs != nullptr && !one_digit) return false;
    const Index turns = loop.count - 1;
    const Index step = add(std::abs(loop.memory_step), turns);
    if (loop.memory_step < 0) {
      least += turns * loop.memory_step;
      placed.shift({0, turns * step});
    }
    loop.memory_step = loop.memory_step < 0 ? -step : step;
    placed.add(loop);
  }
  placed.shift({0, add(least, 1)});
  for (std::size_t k = 0; k < digits.loops.size() && !one_digit; ++k) {
    if (greatest[k] >= digits.loops[k].count) return false;
  }
  visit(placed.pattern());
  return true;
}

void Placement::place_scattered(const Pattern& pattern, PatternVisitor visit) const {
  if (place_without_carry(pattern, visit)) return;
  Walk walk(*this, visit);
  walk.place(pattern);
  walk.flush();
}

std::optional<Index> Placement::contiguous_offset(Interval ordinals) const {
  if (is_dense_) return ordinals.begin;
  const Stretch stretch = stretch_at(ordinals.begin);
  if (stretch.offset == kOverwritten || stretch.step != 1 || stretch.count < ordinals.size()) {
    return std::nullopt;
  }
  return stretch.offset;
}

}  // namespace slab
