#include "query/where/device_scan_plan.hpp"

#include "base/arithmetic.hpp"

namespace slab {
namespace {

// Within each bracket an "or" and an "and" can wait, and at the end a chain.
static_assert(TestStep::kMaxWaiting >= 2 * (kMaxConditionDepth + 1) + 1);

TestStep::Bound to_bound(Exact number, const Operand& operand) {
  if (operand.stored->number.is_float()) return {static_cast<double>(number), 0};
  return {0, number < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(number))
                        : static_cast<std::uint64_t>(number)};
}

TestStep::Kind to_step_kind(Relation relation) {
  if (relation == Relation::less) return TestStep::Kind::less;
  return relation == Relation::less_equal ? TestStep::Kind::less_equal : TestStep::Kind::equal;
}

}  // namespace

DeviceScanPlan::DeviceScanPlan(const Predicate& predicate, std::span<const NumberRuns> operands) {
  add_steps(predicate.root(), predicate.operands());
  add_stretches(operands);
}

ScanView DeviceScanPlan::view() const {
  return {steps_.data(),
          stretches_.data(),
          numbers_.data(),
          static_cast<int>(steps_.size()),
          static_cast<int>(numbers_.size() / stretches_.size()),
          std::ssize(stretches_),
          strip_count_};
}

void DeviceScanPlan::add_steps(const Test& test, std::span<const Operand> operands) {
  const auto side = [&](std::size_t i) {
    return TestStep::Side{static_cast<int>(i), operands[i].scalar};
  };
  const bool needs_all = test.kind == Test::Kind::all;
  if (test.kind == Test::Kind::within) {
    steps_.push_back({.kind = TestStep::Kind::within,
                      .left = side(test.operand),
                      .low = to_bound(test.low, operands[test.operand]),
                      .high = to_bound(test.high, operands[test.operand])});
  } else if (test.kind == Test::Kind::between_operands) {
    steps_.push_back(
        {to_step_kind(test.relation), false, side(test.operand), side(test.other_operand)});
  } else if (test.parts.empty()) {
    steps_.push_back({TestStep::Kind::never, needs_all});
  }
  for (std::size_t i = 0; i < test.parts.size(); ++i) {
    add_steps(test.parts[i], operands);
    if (i > 0) steps_.push_back({needs_all ? TestStep::Kind::both : TestStep::Kind::either});
  }
  steps_.back().is_negated = steps_.back().is_negated != test.is_negated;
}

// A stretch ends wherever the run of any operand does.
void DeviceScanPlan::add_stretches(std::span<const NumberRuns> operands) {
  std::vector<std::size_t> current(operands.size());
  for (Index first = 0; first < operands[0].back().ordinals.end;) {
    Index end = kMaxElements;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i][current[i]].ordinals.end == first) ++current[i];
      const NumberRun& run = operands[i][current[i]];
      numbers_.push_back({run.numbers.element(first - run.ordinals.begin), run.numbers.step});
      end = std::min(end, run.ordinals.end);
    }
    stretches_.push_back({first, end - first, strip_count_});
    strip_count_ += ceil_div(end - first, kWarpStripSize);
    first = end;
  }
}

}  // namespace slab
