// From a condition's names and numbers to a table's operands and their types.
#pragma once

#include "query/condition/predicate.hpp"

namespace slab {

// Fills `operands`. A failure gives the place in the condition.
Test bind_condition(std::string_view condition, const Table& table, std::vector<Operand>& operands);

}  // namespace slab
