#pragma once

#include <functional>

#include "select/mapping/excerpt.hpp"

namespace slab {

// Turns patterns into excerpts of one space. It passes each excerpt on when that is full, so memory
// stays bounded however irregular the patterns are.
class ExcerptBuilder {
 public:
  struct Limits {
    std::size_t boxes = ~std::size_t{0};
    std::size_t points = ~std::size_t{0};
  };

  ExcerptBuilder(Coordinates shape, Limits limits, std::function<void(Excerpt)> receive)
      : shape_(shape), limits_(limits), receive_(std::move(receive)), excerpt_(shape) {}

  // The pattern's memory side has row-major offsets into the space, and its chunk side their
  // ordinals. Unless a loop is listed, its offsets rise by more than the loops within it reach.
  void add(const Pattern& pattern);

  // Adds consecutive offsets with consecutive ordinals.
  void add_stretch(Interval offsets, Index first_ordinal);

  // Passes on what is left, unless that is nothing.
  void finish();

 private:
  void cut_up(const Pattern& pattern);
  void add_turns(const Pattern& pattern, std::size_t loop, Interval turns);
  void add_turn_by_turn(const Pattern& pattern, std::size_t loop);
  void add_across_rows(const Pattern& pattern, std::size_t loop, std::size_t axis,
                       Index inner_reach);
  void pass_on_if_full();

  Shape shape_;
  Limits limits_;
  std::function<void(Excerpt)> receive_;
  Excerpt excerpt_;
};

}  // namespace slab
