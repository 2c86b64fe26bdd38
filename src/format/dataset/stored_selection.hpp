// Selections as region references and virtual datasets store them.
#pragma once

#include <vector>

#include "format/block.hpp"
#include "select/space.hpp"

namespace slab {

class StoredSelection {
 public:
  // The values are those of h5slab_selection_kind.
  enum class Kind : std::uint8_t { none, points, blocks, all, regular };

  // Leaves the cursor behind the selection.
  explicit StoredSelection(Cursor& cursor);

  // From a caller.
  StoredSelection(Kind kind, std::size_t rank, std::span<const std::uint64_t> numbers);

  // Fails if the selection does not fit the space.
  void apply_to(Space& space) const;

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] std::size_t rank() const { return rank_; }
  [[nodiscard]] const std::vector<std::uint64_t>& numbers() const { return numbers_; }

 private:
  void apply_regular(Space& space) const;
  void apply_blocks(Space& space) const;

  Kind kind_;
  std::size_t rank_ = 0;
  // Points; or the first and the last corner of each block; or for each axis its start, stride,
  // count and block.
  std::vector<std::uint64_t> numbers_;
};

}  // namespace slab
