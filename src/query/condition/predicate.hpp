// A condition bound to the columns of a table.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "query/condition/binding.hpp"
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

class Predicate {
 public:
  Predicate(std::string_view condition, const Table& table);

  // At least one, and none twice.
  [[nodiscard]] const std::vector<Operand>& operands() const { return operands_; }

  [[nodiscard]] const PredicateNode& root() const { return root_; }

  // These take one item for each operand. Where nothing is known, it is kAnyExtremes.
  static constexpr Extremes kAnyExtremes{-kInfinity, kInfinity, 1};
  [[nodiscard]] Verdict judge(std::span<const Extremes> extremes) const;

  // The bits after the strip's last are unspecified.
  void mark(std::span<const OperandStrip> strip, StripMask& mask) const;

 private:
  std::vector<Operand> operands_;
  PredicateNode root_;
};

}  // namespace slab
