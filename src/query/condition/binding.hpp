// From a condition's names and numbers to a table's operands and their types.
//
// Each comparison with a number becomes "from low to high" in the column's own type: for uint8,
// x > 2.5 is from 3 to 255, and for floats, isnan(x) is not from -inf to inf. So one kernel serves
// them all, and a chain is one pass. A missing value, like a NaN, lies in no range.
#pragma once

#include <string_view>
#include <vector>

#include "query/condition/condition.hpp"
#include "query/table.hpp"

namespace slab {

struct PredicateNode {
  enum class Kind : std::uint8_t { all, any, within, between_operands };

  Kind kind;
  bool is_negated = false;
  std::vector<PredicateNode> parts{};  // With none, "all" is true and "any" is false.
  std::size_t operand = 0;
  ExactNumber low = 0;
  ExactNumber high = 0;
  Relation relation{};
  std::size_t other_operand = 0;
};

// Fills `operands`. A failure gives the place in the condition.
PredicateNode bind_condition(std::string_view condition, const Table& table,
                             std::vector<Operand>& operands);

}  // namespace slab
