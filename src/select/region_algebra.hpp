#pragma once

#include <cstdint>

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

}  // namespace slab
