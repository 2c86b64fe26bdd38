#pragma once

#include "query/reduce/tallies.hpp"

namespace slab {

// The tallies count the numbers between each two edges, which they borrow. A bin includes its lower
// edge, and the last its upper one too. There must be two or more. Fails unless they ascend.
TalliesMaker histogram_tallies(std::span<const double> edges);

}  // namespace slab
