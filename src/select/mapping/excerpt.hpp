#pragma once

#include <vector>

#include "select/mapping/boxes.hpp"
#include "select/plan.hpp"

namespace slab {

// An excerpt holds elements of one space, each with an ordinal of its own. It is a selection's
// share of a dataset when the selection is spread over several. Large regular parts are kept as
// boxes, and the rest as points.
class Excerpt {
 public:
  // Fewer elements cost less as points.
  static constexpr Index kLeastBoxSize = 32;

  explicit Excerpt(Coordinates shape) : shape_(shape.begin(), shape.end()) {}

  // Holds all of a selection from a space of this shape.
  Excerpt(const Selection& selection, Coordinates shape);

  // Does the same for a space's selection, with a box for each of its ranges of rows.
  explicit Excerpt(const Space& space);

  void add_box(const NumberedBox& box);

  // The pattern's memory side has row-major offsets into the space, and its chunk side ordinals.
  void add_points(const Pattern& pattern);

  [[nodiscard]] Coordinates shape() const { return shape_; }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] std::span<const NumberedBox> boxes() const { return boxes_; }
  [[nodiscard]] std::span<const Index> point_offsets() const { return offsets_; }
  [[nodiscard]] std::span<const Index> point_ordinals() const { return ordinals_; }

  // Turns the boxes into points too.
  void break_up_boxes();

  // The excerpt must not be empty, and need not outlive the plan. If `joins_pieces` is set, a chunk
  // has one piece however many boxes reach into it, and the grid's tiles must be whole chunks.
  [[nodiscard]] std::unique_ptr<Plan> plan(const Grid& grid, bool joins_pieces,
                                           int threads = 1) const;

 private:
  void add_points_of(const NumberedBox& box);

  std::vector<Index> shape_;
  Index size_ = 0;
  std::vector<NumberedBox> boxes_;
  std::vector<Index> offsets_;
  std::vector<Index> ordinals_;
};

}  // namespace slab
