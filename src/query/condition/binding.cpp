#include "query/condition/binding.hpp"

#include <algorithm>
#include <cmath>

#include "query/condition/tokens.hpp"
#include "types/native_type.hpp"

namespace slab {
namespace {

PredicateNode constant_node(bool is_true) {
  return {is_true ? PredicateNode::Kind::all : PredicateNode::Kind::any};
}

// Rounds as NumPy casts a Python number: to a double, and then to the nearest, with ties to even.
ExactNumber rounded_to(const NumberFormat& format, ExactNumber number) {
  const auto value = static_cast<double>(number);
  if (!std::isfinite(value) || value == 0) return value;
  const auto bias = static_cast<int>(format.exponent_bias);
  const int last_place = std::max(std::ilogb(value), 1 - bias) - format.mantissa_bits;
  const ExactNumber rounded =
      std::ldexp(std::nearbyint(std::ldexp(ExactNumber{value}, -last_place)), last_place);
  return std::abs(rounded) < std::ldexp(ExactNumber{2}, bias) ? rounded : kInfinity * value;
}

// Returns the nearest value of the operand's type, going from `number` towards `end`, which is an
// infinity. Returns NaN if there is none.
ExactNumber nearest_value(const Operand& operand, ExactNumber number, ExactNumber end,
                          bool may_equal) {
  constexpr ExactNumber kNone = std::numeric_limits<ExactNumber>::quiet_NaN();
  return with_scalar_type(operand.scalar, [&]<class T>(T /*zero*/) -> ExactNumber {
    if constexpr (std::is_floating_point_v<T>) {
      if (may_equal) return number;
      return number == end ? kNone : std::nextafter(static_cast<T>(number), static_cast<T>(end));
    } else {
      ExactNumber whole = end > 0 ? std::ceil(number) : std::floor(number);
      if (whole == number && !may_equal) whole += end > 0 ? 1 : -1;
      // A NaN passes through both.
      return end > 0 ? std::max<ExactNumber>(whole, std::numeric_limits<T>::min())
                     : std::min<ExactNumber>(whole, std::numeric_limits<T>::max());
    }
  });
}

// PyTables stores its booleans as bitfields.
bool is_boolean(const Datatype& type) {
  return type.type_class == TypeClass::bitfield ? type.size == 1 : is_boolean_enum(type);
}

class Binder {
 public:
  Binder(std::string_view text, const Table& table, std::vector<Operand>& operands)
      : text_(text), table_(table), operands_(operands) {}

  PredicateNode bind(const Condition& condition) {
    PredicateNode node = bind_affirmed(condition);
    node.is_negated = node.is_negated != condition.is_negated;
    return node;
  }

 private:
  PredicateNode bind_affirmed(const Condition& condition) {
    switch (condition.kind) {
      case Condition::Kind::comparison:
        return comparison(condition.left, condition.relation, condition.right);
      case Condition::Kind::is_nan:
        return outside(operand_of(condition.left), -kInfinity, kInfinity);
      case Condition::Kind::is_true: return truth_of(boolean_operand_of(condition.left));
      default: break;
    }
    PredicateNode node{condition.kind == Condition::Kind::all ? PredicateNode::Kind::all
                                                              : PredicateNode::Kind::any};
    for (const Condition& part : condition.parts) add_part(node, bind(part));
    return node;
  }

  // Neighbouring ranges of one operand that must both hold become one.
  void add_part(PredicateNode& node, PredicateNode part) const {
    const auto is_range = [&](const PredicateNode& each) {
      return each.kind == PredicateNode::Kind::within && !each.is_negated &&
             each.operand == part.operand;
    };
    if (node.kind != PredicateNode::Kind::all || node.parts.empty() ||
        !is_range(node.parts.back()) || !is_range(part)) {
      return node.parts.push_back(std::move(part));
    }
    PredicateNode& last = node.parts.back();
    last = within(part.operand, std::max(last.low, part.low), std::min(last.high, part.high));
  }

  PredicateNode comparison(const Term& left, Relation relation, const Term& right) {
    if (!left.name && !right.name) return constant_node(holds(left.number, relation, right.number));
    if (left.name && right.name) {
      return {.kind = PredicateNode::Kind::between_operands,
              .operand = operand_of(left),
              .relation = relation,
              .other_operand = operand_of(right)};
    }
    const std::size_t i = operand_of(left.name ? left : right);
    const Operand& operand = operands_[i];
    ExactNumber number = left.name ? right.number : left.number;
    if (operand.stored->number.is_float()) {
      number = rounded_to(native_type(operand.stored)->number, number);
    }
    if (relation == Relation::equal) return within(i, number, number);
    const bool may_equal = relation == Relation::less_equal;
    return left.name ? within(i, -kInfinity, nearest_value(operand, number, -kInfinity, may_equal))
                     : within(i, nearest_value(operand, number, kInfinity, may_equal), kInfinity);
  }

  [[nodiscard]] PredicateNode within(std::size_t i, ExactNumber low, ExactNumber high) const {
    low = nearest_value(operands_[i], low, kInfinity, true);
    high = nearest_value(operands_[i], high, -kInfinity, true);
    return low <= high ? PredicateNode{.kind = PredicateNode::Kind::within,
                                       .operand = i,
                                       .low = low,
                                       .high = high}
                       : constant_node(false);
  }

  [[nodiscard]] PredicateNode outside(std::size_t i, ExactNumber low, ExactNumber high) const {
    PredicateNode node = within(i, low, high);
    node.is_negated = true;
    return node;
  }

  // A missing value is outside every range, and yet it is not true.
  [[nodiscard]] PredicateNode truth_of(std::size_t i) const {
    if (operands_[i].mask == nullptr) return outside(i, 0, 0);
    return {.kind = PredicateNode::Kind::all,
            .parts = {outside(i, 0, 0), within(i, -kInfinity, kInfinity)}};
  }

  std::size_t operand_of(const Term& term) {
    Operand operand = in_context([&] { return describe_place(text_, term.at); },
                                 [&] { return table_.operand_named(*term.name); });
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      if (operands_[i].dataset == operand.dataset && operands_[i].offset == operand.offset) {
        return i;
      }
    }
    operands_.push_back(std::move(operand));
    return operands_.size() - 1;
  }

  // For other columns, NumPy's & and | would work on the bits.
  std::size_t boolean_operand_of(const Term& term) {
    const std::size_t i = operand_of(term);
    if (!is_boolean(*operands_[i].stored)) {
      fail(Cause::bad_argument, "{}: the column {} is not boolean, so it must be compared",
           describe_place(text_, term.at), quote(*term.name));
    }
    return i;
  }

  std::string_view text_;
  const Table& table_;
  std::vector<Operand>& operands_;
};

}  // namespace

PredicateNode bind_condition(std::string_view condition, const Table& table,
                             std::vector<Operand>& operands) {
  PredicateNode node =
      Binder(condition, table, operands).bind(parse_condition(condition, table.columns()));
  if (operands.empty()) {
    fail(Cause::bad_argument, "{}: it names no column", describe_place(condition, 0));
  }
  return node;
}

}  // namespace slab
