// Prepares on the host what a scan on the GPU needs: the condition's steps, and the strided ranges.
#pragma once

#include <vector>

#include "device/scan.hpp"
#include "query/condition/predicate.hpp"
#include "query/where/resident_numbers.hpp"

namespace slab {

class DeviceScanPlan {
 public:
  // Takes a list of runs for each operand. All lists must cover the same ordinals in order, and at
  // least one.
  DeviceScanPlan(const Predicate& predicate, std::span<const NumberRuns> operands);

  // The view points into this plan, in host memory.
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
