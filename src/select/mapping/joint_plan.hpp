// These make one plan of several over the same grid. Workers take turns at the result.
#pragma once

#include <memory>
#include <vector>

#include "select/plan.hpp"

namespace slab {

// Hands out the pieces of one plan after another.
std::unique_ptr<Plan> chain_plans(std::vector<std::unique_ptr<Plan>> plans);

// Makes one piece of all that lie in the same chunk, so that it is decoded once. The grid has
// `chunk_count` tiles, which are whole chunks.
std::unique_ptr<Plan> join_plans(std::vector<std::unique_ptr<Plan>> plans, Index chunk_count);

}  // namespace slab
