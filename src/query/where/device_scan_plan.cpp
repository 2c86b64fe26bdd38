#include "query/where/device_scan_plan.hpp"

#include "base/arithmetic.hpp"

namespace slab {
namespace {

// Within each bracket an "or" and an "and" can wait, and at the end a chain.
static_assert(PredicateStep::kMaxWaiting >= 2 * (kMaxConditionDepth + 1) + 1);

PredicateStep::Bound to_bound(ExactNumber number, const Operand& operand) {
  if (operand.stored->number.is_float()) return {static_cast<double>(number), 0};
  return {0, number < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(number))
                        : static_cast<std::uint64_t>(number)};
}

PredicateStep::Kind to_step_kind(Relation relation) {
  if (relation == Relation::less) return PredicateStep::Kind::less;
  return relation == Relation::less_equal ? PredicateStep::Kind::less_equal
                                          : PredicateStep::Kind::equal;
}

}  // namespace

DeviceScanPlan::DeviceScanPlan(const Predicate& predicate, std::span<const NumberRuns> operands) {
  add_steps(predicate.root(), predicate.operands());
  add_ranges(operands);
}

ScanView DeviceScanPlan::view() const {
  return {steps_.data(),
          ranges_.data(),
          numbers_.data(),
          static_cast<int>(steps_.size()),
          static_cast<int>(numbers_.size() / ranges_.size()),
          std::ssize(ranges_),
          strip_count_};
}

void DeviceScanPlan::add_steps(const PredicateNode& node, std::span<const Operand> operands) {
  const auto side = [&](std::size_t i) {
    return PredicateStep::Side{static_cast<int>(i), operands[i].scalar};
  };
  const bool needs_all = node.kind == PredicateNode::Kind::all;
  if (node.kind == PredicateNode::Kind::within) {
    steps_.push_back({.kind = PredicateStep::Kind::within,
                      .left = side(node.operand),
                      .low = to_bound(node.low, operands[node.operand]),
                      .high = to_bound(node.high, operands[node.operand])});
  } else if (node.kind == PredicateNode::Kind::between_operands) {
    steps_.push_back(
        {to_step_kind(node.relation), false, side(node.operand), side(node.other_operand)});
  } else if (node.parts.empty()) {
    steps_.push_back({PredicateStep::Kind::never, needs_all});
  }
  for (std::size_t i = 0; i < node.parts.size(); ++i) {
    add_steps(node.parts[i], operands);
    if (i > 0)
      steps_.push_back({needs_all ? PredicateStep::Kind::both : PredicateStep::Kind::either});
  }
  steps_.back().is_negated = steps_.back().is_negated != node.is_negated;
}

// A range ends wherever the run of any operand does.
void DeviceScanPlan::add_ranges(std::span<const NumberRuns> operands) {
  std::vector<std::size_t> current(operands.size());
  for (Index first = 0; first < operands[0].back().ordinals.end;) {
    Index end = kMaxElements;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i][current[i]].ordinals.end == first) ++current[i];
      const NumberRun& run = operands[i][current[i]];
      numbers_.push_back({run.numbers.element(first - run.ordinals.begin), run.numbers.step});
      end = std::min(end, run.ordinals.end);
    }
    ranges_.push_back({first, end - first, strip_count_});
    strip_count_ += ceil_div(end - first, kWarpStripSize);
    first = end;
  }
}

}  // namespace slab
