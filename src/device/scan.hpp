// Tests a condition on columns in GPU memory, as each thread of the kernel does it. The code is
// constexpr, so that tests can run it on the host too.
//
// The host cuts the selection into strided ranges: within one, the numbers of each operand have one
// address and one step. It also turns the condition into a short program of steps.
//
// A warp takes a strip: 32 x 32 consecutive elements of one range. Each lane tests every 32nd of
// them, so that the warp's loads are neighbours, and keeps the results as the bits of one word. So
// a lane looks at the condition and the types only once for 32 elements.
#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#include "base/bytes.hpp"
#include "select/shape.hpp"
#include "types/number_format.hpp"

namespace slab {

inline constexpr int kWarpSize = 32;
inline constexpr int kWarpStripSize = kWarpSize * kWarpSize;

// Holds any Scalar's value exactly, since the GPU has no long double: as the nearest double, and
// the rest that a 64-bit integer has beyond that.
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

  // Returns number `i` of an aligned array.
  static constexpr SplitNumber at(Scalar scalar, const Byte* data, Index i) {
    return with_scalar_type(
        scalar, [&](auto zero) { return of(reinterpret_cast<const decltype(zero)*>(data)[i]); });
  }

  constexpr bool operator==(const SplitNumber& other) const {
    return nearest == other.nearest && rest == other.rest;
  }
  constexpr bool operator<(const SplitNumber& other) const {
    return nearest < other.nearest || (nearest == other.nearest && rest < other.rest);
  }
};

// Aligned numbers, a constant number of bytes apart.
struct StridedNumbers {
  const Byte* data;
  std::ptrdiff_t step;

  [[nodiscard]] constexpr const Byte* element(Index i) const { return data + i * step; }
};

// Consecutive ordinals, for which each operand is one StridedNumbers.
struct StridedRange {
  Index first_ordinal;
  Index count;
  Index first_strip;  // All earlier ranges together have so many strips.
};

// The elements that one warp tests.
struct WarpStrip {
  const StridedNumbers* operands;  // These are the operands of its range.
  Index first;                     // It starts at this element of the range.
  Index first_ordinal;
  int count;

  [[nodiscard]] constexpr int count_for(int lane) const {
    return (count - lane + kWarpSize - 1) / kWarpSize;
  }
  [[nodiscard]] constexpr StridedNumbers numbers(int operand) const {
    return {operands[operand].element(first), operands[operand].step};
  }
};

// A condition is a program of these, in postfix order.
struct PredicateStep {
  enum class Kind : std::uint8_t { both, either, never, within, less, less_equal, equal };

  // At most so many results can wait for a "both" or an "either".
  static constexpr int kMaxWaiting = 136;

  struct Side {
    int operand;
    Scalar scalar;
  };

  // A value of the left side's type.
  struct Bound {
    double real;
    std::uint64_t whole;

    template <class T>
    [[nodiscard]] constexpr T as() const {
      return std::is_floating_point_v<T> ? static_cast<T>(real) : static_cast<T>(whole);
    }
  };

  Kind kind;
  bool is_negated = false;
  Side left{};
  Side right{};  // Only the comparisons of two operands use it.
  Bound low{};   // Only "within" uses the bounds.
  Bound high{};

  template <class T>
  [[nodiscard]] constexpr std::uint32_t mark_within(const WarpStrip& strip, int lane) const {
    const StridedNumbers numbers = strip.numbers(left.operand);
    const T least = low.as<T>();
    const T greatest = high.as<T>();
    const auto mark_first = [&](int count) {
      std::uint32_t word = 0;
      std::ptrdiff_t offset = lane * numbers.step;
      for (int k = 0; k < count; ++k, offset += kWarpSize * numbers.step) {
        const T number = *reinterpret_cast<const T*>(numbers.data + offset);
        word |= std::uint32_t{least <= number && number <= greatest} << k;
      }
      return word;
    };
    // With a constant count it is unrolled, and has many loads in flight, which memory needs to
    // reach its full rate.
    return strip.count == kWarpStripSize ? mark_first(kWarpSize)
                                         : mark_first(strip.count_for(lane));
  }

  [[nodiscard]] constexpr std::uint32_t mark_related(const WarpStrip& strip, int lane) const {
    const StridedNumbers lefts = strip.numbers(left.operand);
    const StridedNumbers rights = strip.numbers(right.operand);
    std::uint32_t word = 0;
    for (int i = lane; i < strip.count; i += kWarpSize) {
      const SplitNumber a = SplitNumber::at(left.scalar, lefts.element(i), 0);
      const SplitNumber b = SplitNumber::at(right.scalar, rights.element(i), 0);
      const bool holds = (kind != Kind::equal && a < b) || (kind != Kind::less && a == b);
      word |= std::uint32_t{holds} << (i / kWarpSize);
    }
    return word;
  }

  // Returns the lane's results, before any negation. The kind must not be "both" or "either".
  [[nodiscard]] constexpr std::uint32_t mark(const WarpStrip& strip, int lane) const {
    if (kind == Kind::never) return 0;
    if (kind != Kind::within) return mark_related(strip, lane);
    return with_scalar_type(left.scalar,
                            [&](auto zero) { return mark_within<decltype(zero)>(strip, lane); });
  }
};

// A whole scan. All its pointers are to the memory of the side that runs it.
struct ScanView {
  const PredicateStep* steps;
  const StridedRange* ranges;
  const StridedNumbers* operands;  // Each range in turn has one for each operand.
  int step_count;
  int operand_count;
  Index range_count;
  Index strip_count;

  [[nodiscard]] constexpr WarpStrip strip(Index number) const {
    Index own = 0;
    for (Index end = range_count; end - own > 1;) {
      const Index middle = (own + end) / 2;
      (ranges[middle].first_strip <= number ? own : end) = middle;
    }
    const StridedRange& range = ranges[own];
    const Index first = (number - range.first_strip) * kWarpStripSize;
    return {operands + own * operand_count, first, range.first_ordinal + first,
            static_cast<int>(std::min(range.count - first, Index{kWarpStripSize}))};
  }

  // Returns a word whose bit k is set if the strip has an element 32 k + lane, and that is a hit.
  [[nodiscard]] constexpr std::uint32_t mark(const WarpStrip& strip, int lane) const {
    std::array<std::uint32_t, PredicateStep::kMaxWaiting> waiting;
    int depth = 0;
    std::uint32_t word = 0;
    for (int i = 0; i < step_count; ++i) {
      const PredicateStep& step = steps[i];
      if (step.kind == PredicateStep::Kind::both) {
        word &= waiting[--depth];
      } else if (step.kind == PredicateStep::Kind::either) {
        word |= waiting[--depth];
      } else {
        if (i > 0) waiting[depth++] = word;
        word = step.mark(strip, lane);
      }
      if (step.is_negated) word = ~word;
    }
    return word & static_cast<std::uint32_t>((std::uint64_t{1} << strip.count_for(lane)) - 1);
  }
};

}  // namespace slab
