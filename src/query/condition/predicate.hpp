// A condition bound to the columns of a table.
//
// Each comparison with a number becomes "from low to high" in the column's own type: for uint8,
// x > 2.5 is from 3 to 255, and for floats, isnan(x) is not from -inf to inf. So one kernel serves
// them all, and a chain is one pass. A missing value, like a NaN, lies in no range.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "query/condition/condition.hpp"
#include "query/table.hpp"
#include "query/vector_scan.hpp"

namespace slab {

// Elements are tested a strip at a time, which stays in the first-level cache.
inline constexpr Index kStripSize = 2048;
using StripMask = std::array<MaskWord, kStripSize / kMaskWordBits>;

// What an operand holds in a strip.
struct OperandStrip {
  Numbers numbers;
  const StripMask* validity;  // Null if no value can be missing.
};

// Which of some elements are hits.
enum class Verdict : std::uint8_t { none, unknown, all };

struct Test {
  enum class Kind : std::uint8_t { all, any, within, between_operands };

  Kind kind;
  bool is_negated = false;
  std::vector<Test> parts{};  // With none, "all" is true and "any" is false.
  std::size_t operand = 0;
  Exact low = 0;
  Exact high = 0;
  Relation relation{};
  std::size_t other_operand = 0;
};

class Predicate {
 public:
  Predicate(std::string_view condition, const Table& table);

  // At least one, and none twice.
  [[nodiscard]] const std::vector<Operand>& operands() const { return operands_; }

  [[nodiscard]] const Test& root() const { return root_; }

  // These take one item for each operand. Where nothing is known, it is kAnyExtremes.
  static constexpr Extremes kAnyExtremes{-kInfinity, kInfinity, 1};
  [[nodiscard]] Verdict judge(std::span<const Extremes> extremes) const;

  // The bits after the strip's last are unspecified.
  void mark(std::span<const OperandStrip> strip, StripMask& mask) const;

 private:
  std::vector<Operand> operands_;
  Test root_;
};

}  // namespace slab
