// A condition as the GPU runs it: steps that each test one element and say which step comes next,
// so that it needs no stack. It also runs on the host.
#pragma once

#include <type_traits>

#include "base/bytes.hpp"
#include "select/shape.hpp"
#include "types/number_format.hpp"

namespace slab {

// Any Scalar's value without a long double: the nearest double, and what a 64-bit integer has
// beyond.
struct SplitNumber {
  double nearest;
  double rest;

  template <class T>
  static constexpr SplitNumber of(T number) {
    if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
      const auto low = static_cast<double>(number & 0xffffffff);
      const auto high = static_cast<double>(number - (number & 0xffffffff));
      const double nearest = high + low;
      return {nearest, low - (nearest - high)};
    } else {
      return {static_cast<double>(number), 0};
    }
  }

  constexpr bool operator==(const SplitNumber& other) const {
    return nearest == other.nearest && rest == other.rest;
  }
  constexpr bool operator<(const SplitNumber& other) const {
    return nearest < other.nearest || (nearest == other.nearest && rest < other.rest);
  }
};

// They are aligned.
struct DeviceNumbers {
  Scalar scalar;
  const Byte* data;

  constexpr SplitNumber operator[](Index i) const {
    return with_scalar_type(scalar, [&](auto zero) {
      return SplitNumber::of(reinterpret_cast<const decltype(zero)*>(data)[i]);
    });
  }
};

struct TestStep {
  enum class Kind : std::uint8_t { within, less, less_equal, equal };
  static constexpr int kPasses = -1;
  static constexpr int kFails = -2;

  Kind kind;
  DeviceNumbers left;
  DeviceNumbers right;  // Unless it is "within".
  SplitNumber low;      // If it is.
  SplitNumber high;
  int if_true;  // An earlier step, kPasses or kFails.
  int if_false;

  [[nodiscard]] constexpr bool holds_at(Index i) const {
    const SplitNumber a = left[i];
    if (kind == Kind::within) return (low < a || low == a) && (a < high || a == high);
    const SplitNumber b = right[i];
    return (kind != Kind::equal && a < b) || (kind != Kind::less && a == b);
  }
};

// It starts at the last step.
constexpr bool passes_steps(const TestStep* steps, int count, Index i) {
  int next = count - 1;
  while (next >= 0) next = steps[next].holds_at(i) ? steps[next].if_true : steps[next].if_false;
  return next == TestStep::kPasses;
}

}  // namespace slab
