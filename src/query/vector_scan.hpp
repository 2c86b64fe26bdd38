// The two SIMD loops that see every tested element. Their instruction set is chosen at run time.
#pragma once

#include "query/numbers.hpp"

namespace slab {

// A word has a bit for each element, the lowest first.
using MaskWord = std::uint64_t;
inline constexpr Index kMaskWordBits = 64;

// Sets the bits of the numbers from `low` to `high`, which are both values of their type, and
// clears the others up to the end of a word.
void mark_within(const Numbers& numbers, ExactNumber low, ExactNumber high, MaskWord* mask);

// The least and the greatest of some numbers, leaving out NaN. If all are NaN, the minimum is
// greater than the maximum.
struct Extremes {
  ExactNumber min = kInfinity;
  ExactNumber max = -kInfinity;
  Index nan_count = 0;
};

// Widens the extremes to cover these numbers too.
void include_numbers(const Numbers& numbers, Extremes& extremes);

}  // namespace slab
