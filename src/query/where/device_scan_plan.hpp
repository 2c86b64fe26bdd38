// What the host prepares for a scan on the GPU: the condition's steps, and the ranges.
#pragma once

#include <vector>

#include "device/scan.hpp"
#include "query/condition/predicate.hpp"
#include "query/where/resident_numbers.hpp"

namespace slab {

class DeviceScanPlan {
 public:
  // For each operand, runs that cover the same ordinals in order. There is at least one element.
  DeviceScanPlan(const Predicate& predicate, std::span<const NumberRuns> operands);

  [[nodiscard]] ScanView view() const;

 private:
  void add_steps(const PredicateNode& node, std::span<const Operand> operands);
  void add_ranges(std::span<const NumberRuns> operands);

  std::vector<PredicateStep> steps_;
  std::vector<StridedRange> ranges_;
  std::vector<StridedNumbers> numbers_;
  Index strip_count_ = 0;
};

}  // namespace slab
