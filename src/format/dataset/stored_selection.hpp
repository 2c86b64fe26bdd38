// Format specification VIII.A, "Dataspace Encoding".
//
// Region references and virtual datasets store a selection in this form, without its space.
#pragma once

#include <optional>
#include <vector>

#include "format/block.hpp"
#include "select/space.hpp"

namespace slab {

class StoredSelection {
 public:
  // The values are those of h5slab_selection_kind.
  enum class Kind : std::uint8_t { none, points, blocks, all, regular };

  // Parses a selection, and leaves the cursor behind it.
  explicit StoredSelection(Cursor& cursor);

  // Takes a caller's numbers, in the order of numbers(). Fails if their count does not suit the
  // kind.
  StoredSelection(Kind kind, std::size_t rank, std::span<const std::uint64_t> numbers);

  // Replaces the space's selection with this one. Fails if it does not fit the space.
  void apply_to(Space& space) const;

  // Returns the axis on which a regular hyperslab goes on for ever, if there is one.
  [[nodiscard]] std::optional<std::size_t> unlimited_axis() const;

  // Returns for each axis one more than the greatest coordinate, or 0 if the axis is unlimited.
  [[nodiscard]] std::vector<std::uint64_t> bounds() const;

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] std::size_t rank() const { return rank_; }
  // Returns the coordinates of each point; or the first and the last corner of each block; or for a
  // regular hyperslab, the start, stride, count and block of each axis.
  [[nodiscard]] const std::vector<std::uint64_t>& numbers() const { return numbers_; }

 private:
  void apply_regular(Space& space) const;
  void apply_blocks(Space& space) const;

  Kind kind_;
  std::size_t rank_ = 0;
  std::vector<std::uint64_t> numbers_;
};

}  // namespace slab
