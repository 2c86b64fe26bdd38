// A tally is what a reduction remembers of the numbers that it has seen so far. The code is
// constexpr, so that the host's vector units and a GPU's threads run the same arithmetic.
//
// Each tally is a few 64-bit words, starts as that of no numbers, and has these members:
//
//     add(x, ordinal)               takes one number; the ordinals of one tally ascend
//     merge(other)                  takes all that another tally has seen, in any order of ordinals
//     repeated(x, times, ordinal)   makes the tally of one number, seen so often from there on
//     value()                       gives what it stands for
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "select/shape.hpp"

namespace slab {

inline constexpr double kInfiniteReal = std::numeric_limits<double>::infinity();

constexpr bool is_nan(auto x) {
  return x != x;  // NOLINT(misc-redundant-expression): std::isnan is not constexpr.
}
constexpr bool is_finite(double x) {
  return x - x == 0;  // NOLINT(misc-redundant-expression): it is NaN for an infinity.
}

// Says which numbers a reduction leaves out.
struct Skipping {
  bool nans = false;
  bool infinities = false;
  bool invalid = false;  // These are the elements that a read's validity mask marks.

  [[nodiscard]] constexpr bool any() const { return nans || infinities || invalid; }
  [[nodiscard]] constexpr bool keeps(double x) const {
    return is_nan(x) ? !nans : !infinities || is_finite(x);
  }
};

struct CountTally {
  using Number = double;
  Index count = 0;

  constexpr void add(double /*x*/, Index /*ordinal*/) { ++count; }
  constexpr void merge(const CountTally& other) { count += other.count; }
  static constexpr CountTally repeated(double /*x*/, Index times, Index /*ordinal*/) {
    return {times};
  }
  [[nodiscard]] constexpr Index value() const { return count; }
};

// It alone is shown the numbers that are skipped.
struct NanTally {
  using Number = double;
  Index count = 0;

  constexpr void add(double x, Index /*ordinal*/) { count += is_nan(x) ? 1 : 0; }
  constexpr void merge(const NanTally& other) { count += other.count; }
  static constexpr NanTally repeated(double x, Index times, Index /*ordinal*/) {
    return {is_nan(x) ? times : 0};
  }
  [[nodiscard]] constexpr Index value() const { return count; }
};

template <class Tally>
inline constexpr bool kSeesSkipped = std::is_same_v<Tally, NanTally>;

// Integers wrap around, as NumPy's do. Doubles have bits to spare only for narrower numbers.
template <class T>
struct SumTally {
  using Number = T;
  T sum = 0;

  constexpr void add(T x, Index /*ordinal*/) { sum += x; }
  constexpr void merge(const SumTally& other) { sum += other.sum; }
  static constexpr SumTally repeated(T x, Index times, Index /*ordinal*/) {
    return {x * static_cast<T>(times)};
  }
  [[nodiscard]] constexpr T value() const { return sum; }
};

// It also sums the rounding error of each addition, which Knuth's TwoSum finds exactly.
struct CompensatedSumTally {
  using Number = double;
  double sum = 0;
  double error = 0;

  constexpr void add(double x, Index /*ordinal*/) {
    const double total = sum + x;
    const double from_x = total - sum;
    error += (sum - (total - from_x)) + (x - from_x);
    sum = total;
  }
  constexpr void merge(const CompensatedSumTally& other) {
    add(other.sum, 0);
    error += other.error;
  }
  static constexpr CompensatedSumTally repeated(double x, Index times, Index /*ordinal*/) {
    return {x * static_cast<double>(times), 0};
  }
  [[nodiscard]] constexpr double value() const { return is_finite(error) ? sum + error : sum; }
};

// Its value is the sum of the squared distances from the mean. It measures from a centre near that
// mean, so a large mean costs no digits. settle() must follow every kAddsPerSettling numbers, or a
// first number that lies far out would.
struct SpreadTally {
  using Number = double;
  double count = 0;  // It is NaN after a number that is not finite, which tells that from overflow.
  double centre = 0;
  double sum = 0;
  double squares = 0;

  constexpr void add(double x, Index /*ordinal*/) {
    centre = count == 0 ? x : centre;
    const double distance = x - centre;
    count += x * 0 + 1;
    sum += distance;
    squares += distance * distance;
  }
  constexpr void add_four(double a, double b, double c, double d) {
    centre = count == 0 ? a : centre;
    count += a * 0 * b * c * d + 4;
    const auto add_two = [this](double first, double second) {
      sum += first + second;
      squares += first * first + second * second;
    };
    add_two(a - centre, b - centre);
    add_two(c - centre, d - centre);
  }
  constexpr void settle() { move_to(centre + sum / (count == 0 ? 1 : count)); }
  constexpr void merge(SpreadTally other) {
    centre = count == 0 ? other.centre : centre;
    other.centre = other.count == 0 ? centre : other.centre;
    const double total = count + other.count;
    const double both = sum + other.sum + (other.centre - centre) * other.count;
    move_to(centre + both / (total == 0 ? 1 : total));
    other.move_to(centre);
    *this = {total, centre, sum + other.sum, squares + other.squares};
  }
  static constexpr SpreadTally repeated(double x, Index times, Index /*ordinal*/) {
    return {x * 0 + static_cast<double>(times), x, 0, 0};
  }
  [[nodiscard]] constexpr double value() const {
    const double rest = squares - sum / count * sum;
    if (!is_finite(rest)) return is_nan(count) ? count : kInfiniteReal;
    return rest < 0 ? 0 : rest;
  }

  constexpr void move_to(double place) {
    const double way = place - centre;
    *this = {count, place, sum - way * count, squares + way * (way * count - 2 * sum)};
  }
};

inline constexpr Index kAddsPerSettling = 32;

template <class Tally>
concept Settling = requires(Tally tally) { tally.settle(); };

// Orders numbers towards one end. As in NumPy, a NaN lies beyond all others at both ends.
template <class T, bool IsGreatest>
struct End {
  using Limits = std::numeric_limits<T>;
  static constexpr T kTop = Limits::has_infinity ? Limits::infinity() : Limits::max();
  static constexpr T kBottom = Limits::has_infinity ? T{0} - kTop : Limits::min();
  static constexpr T kFarthest = IsGreatest ? kBottom : kTop;

  // It has no branch, so that loops over it become vector code.
  static constexpr bool beats(T x, T best) {
    // NOLINTNEXTLINE(readability-implicit-bool-conversion)
    return !(IsGreatest ? x <= best : x >= best) & !is_nan(best);
  }
};

template <class T, bool IsGreatest>
struct ExtremeTally {
  using Number = T;
  using Order = End<T, IsGreatest>;
  T best = Order::kFarthest;

  constexpr void add(T x, Index /*ordinal*/) { best = Order::beats(x, best) ? x : best; }
  constexpr void merge(const ExtremeTally& other) { add(other.best, 0); }
  static constexpr ExtremeTally repeated(T x, Index /*times*/, Index /*ordinal*/) { return {x}; }
  [[nodiscard]] constexpr T value() const { return best; }
};

// Its value is the first ordinal of the extreme, or -1 if it has seen no number.
template <class T, bool IsGreatest>
struct PositionTally {
  using Number = T;
  using Order = End<T, IsGreatest>;
  static constexpr Index kNowhere = std::numeric_limits<Index>::max();
  T best = Order::kFarthest;
  Index at = kNowhere;

  constexpr void add(T x, Index ordinal) {
    // NOLINTNEXTLINE(readability-implicit-bool-conversion): a branch would prevent vector code.
    const bool wins = Order::beats(x, best) | (at == kNowhere);
    *this = {wins ? x : best, wins ? ordinal : at};
  }
  [[nodiscard]] constexpr bool could_win_against(const PositionTally& other) const {
    return at != kNowhere && !Order::beats(other.best, best);
  }
  constexpr void merge(const PositionTally& other) {
    const bool leads = Order::beats(other.best, best);
    const bool trails = Order::beats(best, other.best);
    // NOLINTNEXTLINE(readability-implicit-bool-conversion): a branch would prevent vector code.
    const bool wins = leads | (!trails & (other.at < at));
    *this = {wins ? other.best : best, wins ? other.at : at};
  }
  static constexpr PositionTally repeated(T x, Index /*times*/, Index ordinal) {
    return {x, ordinal};
  }
  [[nodiscard]] constexpr Index value() const { return at == kNowhere ? -1 : at; }
};

template <class Tally>
concept Ordering = requires { typename Tally::Order; };

template <class Tally>
concept Positional = requires(Tally tally) { tally.at; };

// Tallies take every number as one of these. A double holds any integer of up to 32 bits.
enum class Wide : std::uint8_t { real, signed_whole, unsigned_whole };

// Names one of the tallies above at run time.
struct TallyType {
  enum class Kind : std::uint8_t {
    count,
    nan_count,
    sum,
    compensated_sum,
    spread,
    least,
    greatest,
    first_least,
    first_greatest,
  };

  Kind kind;
  Wide wide = Wide::real;

  bool operator==(const TallyType&) const = default;
};

// Calls `visit` with an empty tally of this type.
template <class Visit>
constexpr auto with_tally(TallyType type, const Visit& visit) {
  using Kind = TallyType::Kind;
  const auto ordering = [&](auto zero) {
    using T = decltype(zero);
    switch (type.kind) {
      case Kind::least: return visit(ExtremeTally<T, false>());
      case Kind::greatest: return visit(ExtremeTally<T, true>());
      case Kind::first_least: return visit(PositionTally<T, false>());
      default: return visit(PositionTally<T, true>());
    }
  };
  switch (type.kind) {
    case Kind::count: return visit(CountTally());
    case Kind::nan_count: return visit(NanTally());
    case Kind::sum:
      return type.wide == Wide::real ? visit(SumTally<double>()) : visit(SumTally<std::uint64_t>());
    case Kind::compensated_sum: return visit(CompensatedSumTally());
    case Kind::spread: return visit(SpreadTally());
    default:
      if (type.wide == Wide::real) return ordering(double{});
      return type.wide == Wide::signed_whole ? ordering(std::int64_t{}) : ordering(std::uint64_t{});
  }
}

}  // namespace slab
