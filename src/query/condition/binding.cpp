#include "query/condition/binding.hpp"

#include <algorithm>
#include <cmath>

#include "query/condition/tokens.hpp"

namespace slab {
namespace {

Test constant_test(bool is_true) {
  return {is_true ? Test::Kind::all : Test::Kind::any};
}

// As NumPy casts a Python number: to a double, and then to the nearest, with ties to even.
Exact rounded_to(const NumberFormat& format, Exact number) {
  const auto value = static_cast<double>(number);
  if (!std::isfinite(value) || value == 0) return value;
  const auto bias = static_cast<int>(format.exponent_bias);
  const int last_place = std::max(std::ilogb(value), 1 - bias) - format.mantissa_bits;
  const Exact rounded =
      std::ldexp(std::nearbyint(std::ldexp(Exact{value}, -last_place)), last_place);
  return std::abs(rounded) < std::ldexp(Exact{2}, bias) ? rounded : kInfinity * value;
}

// The operand's nearest value from `number` towards `end`, which is an infinity. NaN if there is
// none.
Exact nearest_value(const Operand& operand, Exact number, Exact end, bool may_equal) {
  constexpr Exact kNone = std::numeric_limits<Exact>::quiet_NaN();
  return with_scalar_type(operand.scalar, [&]<class T>(T /*zero*/) -> Exact {
    if constexpr (std::is_floating_point_v<T>) {
      if (may_equal) return number;
      return number == end ? kNone : std::nextafter(static_cast<T>(number), static_cast<T>(end));
    } else {
      Exact whole = end > 0 ? std::ceil(number) : std::floor(number);
      if (whole == number && !may_equal) whole += end > 0 ? 1 : -1;
      // A NaN passes through both.
      return end > 0 ? std::max<Exact>(whole, std::numeric_limits<T>::min())
                     : std::min<Exact>(whole, std::numeric_limits<T>::max());
    }
  });
}

bool is_boolean(const Datatype& type) {
  const auto has = [&](std::string_view name) {
    return std::ranges::count(type.enumerators, name, &Datatype::Enumerator::name) > 0;
  };
  return type.type_class == TypeClass::bitfield
             ? type.size == 1
             : type.enumerators.size() == 2 && has("FALSE") && has("TRUE");
}

class Binder {
 public:
  Binder(std::string_view text, const Table& table, std::vector<Operand>& operands)
      : text_(text), table_(table), operands_(operands) {}

  Test bind(const Condition& condition) {
    Test test = bind_affirmed(condition);
    test.is_negated = test.is_negated != condition.is_negated;
    return test;
  }

 private:
  Test bind_affirmed(const Condition& condition) {
    switch (condition.kind) {
      case Condition::Kind::comparison:
        return comparison(condition.left, condition.relation, condition.right);
      case Condition::Kind::is_nan:
        return outside(operand_of(condition.left), -kInfinity, kInfinity);
      case Condition::Kind::is_true: return truth_of(boolean_operand_of(condition.left));
      default: break;
    }
    Test test{condition.kind == Condition::Kind::all ? Test::Kind::all : Test::Kind::any};
    for (const Condition& part : condition.parts) add_part(test, bind(part));
    return test;
  }

  // Neighbouring ranges of one operand that must both hold become one.
  void add_part(Test& test, Test part) const {
    const auto is_range = [&](const Test& each) {
      return each.kind == Test::Kind::within && !each.is_negated && each.operand == part.operand;
    };
    if (test.kind != Test::Kind::all || test.parts.empty() || !is_range(test.parts.back()) ||
        !is_range(part)) {
      return test.parts.push_back(std::move(part));
    }
    Test& last = test.parts.back();
    last = within(part.operand, std::max(last.low, part.low), std::min(last.high, part.high));
  }

  Test comparison(const Term& left, Relation relation, const Term& right) {
    if (!left.name && !right.name) return constant_test(holds(left.number, relation, right.number));
    if (left.name && right.name) {
      return {.kind = Test::Kind::between_operands,
              .operand = operand_of(left),
              .relation = relation,
              .other_operand = operand_of(right)};
    }
    const std::size_t i = operand_of(left.name ? left : right);
    const Operand& operand = operands_[i];
    Exact number = left.name ? right.number : left.number;
    if (operand.stored->number.is_float()) {
      number = rounded_to(native_type(operand.stored)->number, number);
    }
    if (relation == Relation::equal) return within(i, number, number);
    const bool may_equal = relation == Relation::less_equal;
    return left.name ? within(i, -kInfinity, nearest_value(operand, number, -kInfinity, may_equal))
                     : within(i, nearest_value(operand, number, kInfinity, may_equal), kInfinity);
  }

  [[nodiscard]] Test within(std::size_t i, Exact low, Exact high) const {
    low = nearest_value(operands_[i], low, kInfinity, true);
    high = nearest_value(operands_[i], high, -kInfinity, true);
    return low <= high ? Test{.kind = Test::Kind::within, .operand = i, .low = low, .high = high}
                       : constant_test(false);
  }

  [[nodiscard]] Test outside(std::size_t i, Exact low, Exact high) const {
    Test test = within(i, low, high);
    test.is_negated = true;
    return test;
  }

  // A missing value is outside every range, and yet it is not true.
  [[nodiscard]] Test truth_of(std::size_t i) const {
    if (operands_[i].mask == nullptr) return outside(i, 0, 0);
    return {.kind = Test::Kind::all, .parts = {outside(i, 0, 0), within(i, -kInfinity, kInfinity)}};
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

Test bind_condition(std::string_view condition, const Table& table,
                    std::vector<Operand>& operands) {
  Test test = Binder(condition, table, operands).bind(parse_condition(condition, table.columns()));
  if (operands.empty()) {
    fail(Cause::bad_argument, "{}: it names no column", describe_place(condition, 0));
  }
  return test;
}

}  // namespace slab
