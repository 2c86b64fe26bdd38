#pragma once

#include <cstdint>
#include <vector>

#include "select/region.hpp"

namespace slab {

// Each value is a truth table. Bit 0 keeps what is in a alone, bit 1 what is in b alone, and bit 2
// what is in both.
enum class SetOp : std::uint8_t {
  a_not_b = 0b001,
  b_not_a = 0b010,
  one_only = 0b011,
  both = 0b100,
  either = 0b111,
};

// Returns `a op b`, which is null if it is empty. Takes time in proportion to the spans of a, b and
// the result, however often their bands repeat.
RegionPtr combine(const RegionPtr& a, SetOp op, const RegionPtr& b);

// RegionEdits holds a sequence of operations `x = x op b`, to be applied to some x later.
//
// Applying n of them one by one would cost O(n^2). But each has the form x = (x - cleared) XOR
// flipped, and two such edits compose into a third. So they are composed in pairs, as in a merge
// sort, for O(n log n) in all.
class RegionEdits {
 public:
  [[nodiscard]] bool empty() const { return stack_.empty(); }
  void clear() { stack_.clear(); }

  // Appends an operation. `shape` is that of the whole space. If this fails, nothing has changed.
  void push(SetOp op, const RegionPtr& b, Coordinates shape);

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

  std::vector<Edit> stack_;  // The oldest, which is the largest, comes first.
};

}  // namespace slab
