// A condition as it was written, before its names mean anything.
//
//     condition    conjunction {"or" conjunction}
//     conjunction  negation {"and" negation}
//     negation     "not" negation | "(" condition ")" | "isnan" "(" name ")" | chain | name
//     chain        term relation term {relation term}
//     term         name | ["+" | "-"] number
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "query/numbers.hpp"
#include "types/datatype.hpp"

namespace slab {

// Brackets and negations may nest so deep. They are walked by recursion.
inline constexpr int kMaxConditionDepth = 64;

// The other relations are these with their sides swapped, or negated.
enum class Relation : std::uint8_t { less, less_equal, equal };

template <class T>
bool holds(T left, Relation relation, T right) {
  if (relation == Relation::less) return left < right;
  return relation == Relation::less_equal ? left <= right : left == right;
}

// A column's name, or a number.
struct Term {
  std::optional<std::string> name{};
  ExactNumber number = 0;  // This counts only if it has no name.
  std::size_t at = 0;      // It starts at this byte of the text.
};

struct Condition {
  enum class Kind : std::uint8_t {
    all,  // These two are about the parts.
    any,
    comparison,
    is_nan,  // These two are about the left term.
    is_true,
  };

  Kind kind;
  bool is_negated = false;
  std::vector<Condition> parts{};
  Term left{};
  Relation relation{};
  Term right{};
};

// Fails with the place in the text where it is malformed. A word such as "inf" is a number, unless
// a column has that name.
Condition parse_condition(std::string_view text, std::span<const Datatype::Field> columns = {});

}  // namespace slab
