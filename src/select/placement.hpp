// The memory side of a transfer: from ordinals to offsets in the caller's buffer.
//
// A regular memory selection is a number system: the digits of an ordinal are its loop counters.
// Where a pattern's ordinals never carry from one digit to the next, as when the memory selection
// has the file selection's shape, placing it only changes its steps. Otherwise it is cut into rows,
// and the shortest rows into lists.
#pragma once

#include <optional>
#include <vector>

#include "select/selection.hpp"

namespace slab {

class Placement {
 public:
  // A dense buffer of `size` elements.
  explicit Placement(Index size) : end_(size) {}

  // The selection is not Nothing. Where it names an element twice, the later ordinal wins.
  Placement(const Selection& selection, Coordinates shape);

  Placement(const Placement&) = delete;
  Placement& operator=(const Placement&) = delete;
  ~Placement() = default;

  // One more than the greatest offset.
  [[nodiscard]] Index end() const { return end_; }

  // Visits patterns that pair the same chunk elements as `pattern` with offsets in the buffer. They
  // are valid during the visit only.
  template <class Visit>
  void place(const Pattern& pattern, const Visit& visit) const {
    if (is_dense_) return visit(pattern);
    place_scattered(pattern, visit);
  }

  // The offset of these ordinals, if they lie one after another.
  [[nodiscard]] std::optional<Index> contiguous_offset(Interval ordinals) const;

 private:
  class Walk;

  // Ordinals from a given one on: `rows` times `count` of them.
  struct Stretch {
    Index offset;  // kOverwritten if a later ordinal goes to the same element.
    Index count = 1;
    Index step = 1;
    Index rows = 1;
    Index row_step = 0;
  };
  static constexpr Index kOverwritten = -1;

  void add_list(const std::vector<Index>& list, Index weight, Index step);
  void place_scattered(const Pattern& pattern, PatternVisitor visit) const;
  [[nodiscard]] bool place_without_carry(const Pattern& pattern, PatternVisitor visit) const;
  [[nodiscard]] Stretch stretch_at(Index ordinal) const;
  [[nodiscard]] Stretch region_stretch_at(Index ordinal) const;

  bool is_dense_ = true;
  Index end_ = 0;
  PatternBuilder digits_{0, 0};  // Pairs ordinals, on the chunk side, with offsets.
  std::vector<std::vector<OffsetPair>> lists_;
  RegionPtr region_;  // Instead of digits.
  Shape region_steps_;
};

}  // namespace slab
