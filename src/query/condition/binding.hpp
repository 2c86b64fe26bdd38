// Binds a condition to a table: its names become operands, and its numbers take their types.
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

// A node in the tree of a bound condition. Operands are named by their place in the list of them.
struct PredicateNode {
  enum class Kind : std::uint8_t { all, any, within, between_operands };

  Kind kind;
  bool is_negated = false;
  std::vector<PredicateNode> parts{};  // With no parts, "all" is true and "any" is false.
  std::size_t operand = 0;
  // "within" holds if low <= operand <= high.
  ExactNumber low = 0;
  ExactNumber high = 0;
  // "between_operands" holds if the operand has this relation to the other.
  Relation relation{};
  std::size_t other_operand = 0;
};

// Parses the condition, returns its root, and adds the columns that it names to `operands`. A
// failure gives the place in the condition.
PredicateNode bind_condition(std::string_view condition, const Table& table,
                             std::vector<Operand>& operands);

}  // namespace slab
