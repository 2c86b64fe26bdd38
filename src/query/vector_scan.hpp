// The two loops over every tested element, chosen at run time for the processor.
#pragma once

#include "query/numbers.hpp"

namespace slab {

// A bit for each element, the lowest first.
using MaskWord = std::uint64_t;
inline constexpr Index kMaskWordBits = 64;

// Sets the bits of the numbers from `low` to `high`, which are both values of their type, and
// clears the others up to the end of a word.
void mark_within(const Numbers& numbers, ExactNumber low, ExactNumber high, MaskWord* mask);

// If all are NaN, the minimum is greater than the maximum.
struct Extremes {
  ExactNumber min = kInfinity;
  ExactNumber max = -kInfinity;
  Index nan_count = 0;
};

void include_numbers(const Numbers& numbers, Extremes& extremes);

}  // namespace slab
