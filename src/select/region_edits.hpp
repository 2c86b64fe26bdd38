#pragma once

#include <vector>

#include "select/box_union.hpp"
#include "select/region_algebra.hpp"

namespace slab {

// RegionEdits holds a sequence of operations `x = x op b`, to be applied to some x later.
//
// Applying n of them one by one would cost O(n^2). But each has the form x = (x - cleared) XOR
// flipped, and two such edits compose into a third. So they are composed in pairs, as in a merge
// sort, for O(n log n) in all. Boxes that are ORed in a row become one edit.
class RegionEdits {
 public:
  [[nodiscard]] bool empty() const { return stack_.empty() && ored_.size() == 0; }
  void clear() {
    stack_.clear();
    ored_ = {};
  }

  // These append an operation. If they fail, nothing has changed. `shape` is that of the whole
  // space, and `box` has one forward slice for each axis.
  void push(SetOp op, const RegionPtr& b, Coordinates shape);
  void push_or(std::span<const Slice> box);

  [[nodiscard]] RegionPtr apply(const RegionPtr& x) const;

 private:
  struct Edit {
    RegionPtr cleared;
    RegionPtr flipped;
    std::size_t operations;

    [[nodiscard]] bool is_union() const { return cleared == flipped; }
    [[nodiscard]] RegionPtr apply(const RegionPtr& x) const;
    [[nodiscard]] Edit then(const Edit& next) const;
  };

  [[nodiscard]] Edit ored_as_edit() const;
  void stack_ored();
  void stack(Edit edit);

  std::vector<Edit> stack_;  // The oldest, which is the largest, comes first.
  BoxUnion ored_;            // These are newer than all on the stack.
};

}  // namespace slab
