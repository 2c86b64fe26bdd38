// A placement is the memory side of a transfer. It turns ordinals into offsets in the caller's
// buffer.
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
  // Places each ordinal at the same offset, in a buffer of `size` elements.
  explicit Placement(Index size) : end_(size) {}

  // Places the ordinals at the elements that `selection` takes from a buffer of this shape. The
  // selection must not be Nothing. Where it names an element twice, the later ordinal wins.
  Placement(const Selection& selection, Coordinates shape);

  Placement(const Placement&) = delete;
  Placement& operator=(const Placement&) = delete;
  ~Placement() = default;

  // Returns one more than the greatest offset.
  [[nodiscard]] Index end() const { return end_; }

  // Visits patterns that pair the same chunk elements as `pattern` with offsets in the buffer. They
  // are valid during the visit only.
  template <class Visit>
  void place(const Pattern& pattern, const Visit& visit) const {
    if (is_dense_) return visit(pattern);
    place_scattered(pattern, visit);
  }

  // Returns the offset of the first of these ordinals, if they all lie one after another.
  [[nodiscard]] std::optional<Index> contiguous_offset(Interval ordinals) const;

 private:
  class Walk;

  // A stretch places `rows` times `count` consecutive ordinals.
  struct Stretch {
    Index offset;  // This is kOverwritten if a later ordinal goes to the same element.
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
  PatternBuilder digits_{0, 0};  // This pairs ordinals, on its chunk side, with offsets.
  std::vector<std::vector<OffsetPair>> lists_;
  RegionPtr region_;  // If the selection is a region, this takes the place of the digits.
  Shape region_steps_;
};

}  // namespace slab
