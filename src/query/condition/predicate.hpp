// Evaluates a condition that is bound to the columns of a table: on elements, or on just their
// extremes.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "query/condition/binding.hpp"
#include "query/table.hpp"
#include "query/vector_scan.hpp"

namespace slab {

// Elements are tested a strip at a time: so many that they stay in the first-level cache.
inline constexpr Index kStripSize = 2048;
using StripMask = std::array<MaskWord, kStripSize / kMaskWordBits>;

// What an operand holds in a strip.
struct OperandStrip {
  Numbers numbers;
  const StripMask* validity;  // It is null if no value can be missing.
};

// Tells which of some elements are hits, as far as their extremes show.
enum class Verdict : std::uint8_t { none, unknown, all };

// It is immutable, so many threads may use it. The table must outlive it.
class Predicate {
 public:
  Predicate(std::string_view condition, const Table& table);

  // There is at least one operand, and none occurs twice.
  [[nodiscard]] const std::vector<Operand>& operands() const { return operands_; }

  [[nodiscard]] const PredicateNode& root() const { return root_; }

  // judge() and mark() take one item for each operand. Pass kAnyExtremes where nothing is known.
  static constexpr Extremes kAnyExtremes{-kInfinity, kInfinity, 1};
  [[nodiscard]] Verdict judge(std::span<const Extremes> extremes) const;

  // Sets the bits of the hits, and clears the others. The bits after the strip's last are
  // unspecified.
  void mark(std::span<const OperandStrip> strip, StripMask& mask) const;

 private:
  std::vector<Operand> operands_;
  PredicateNode root_;
};

}  // namespace slab
