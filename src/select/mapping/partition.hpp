#pragma once

#include <optional>
#include <vector>

#include "select/mapping/box_tree.hpp"
#include "select/mapping/excerpt.hpp"

namespace slab {

// A partition divides a space among claims, so that it can say which of them have an excerpt's
// elements. Where claims overlap, the later one has the element. It is safe for many threads.
class Partition {
 public:
  // This stands for the elements that no claim has.
  static constexpr std::size_t kNobody = ~std::size_t{0};

  struct Claim {
    const Selection* selection;  // It is a region, or a product of forward slices.
    std::size_t group;           // The claims of one group are found one after another.
  };

  // A cell of the partition may share elements with a box or a point of an excerpt.
  struct Meeting {
    std::size_t cell;
    std::size_t item;  // The excerpt's boxes are numbered first, and then its points.
  };

  // It borrows nothing.
  Partition(Coordinates shape, std::span<const Claim> claims);

  [[nodiscard]] bool has_overlaps() const { return has_overlaps_; }

  // The result is in the order of the groups, and of the claims within each. Nobody comes last.
  [[nodiscard]] std::vector<Meeting> meet(const Excerpt& excerpt) const;

  [[nodiscard]] std::size_t claim_of(Meeting meeting) const { return cells_[meeting.cell].claim; }

  // Bounds that meet do not prove this, if there are strides.
  [[nodiscard]] bool shares_elements(const Excerpt& excerpt, Meeting meeting) const {
    bool is_found = false;
    for_each_pattern(excerpt, meeting, [&](const Pattern&) { is_found = true; });
    return is_found;
  }

  // Visits the shared elements, of which there may be none. A pattern's chunk side has their
  // ordinals in the excerpt. Its memory side has those in the claim, or for nobody, their offsets.
  void for_each_pattern(const Excerpt& excerpt, Meeting meeting, PatternVisitor visit) const;

 private:
  struct Cell {
    std::size_t claim;
    NumberedBox box;
    std::optional<NumberedBox> uncovered{};  // If later claims overlap the box, this part is left.

    [[nodiscard]] const NumberedBox& outline() const { return uncovered ? *uncovered : box; }
  };

  void add_cell(std::vector<Cell>& cells, Cell cell) const;
  void add_gaps(const RegionPtr& gaps);
  void remove_overlaps(std::span<const Claim> claims);
  [[nodiscard]] BoxTree make_tree() const;

  Shape shape_;
  std::size_t max_cells_;
  std::vector<Cell> cells_;
  BoxTree tree_;
  bool has_overlaps_ = false;
};

}  // namespace slab
