// Shares a reduction among threads, or has a GPU do it.
#pragma once

#include "query/reduce/recipe.hpp"
#include "read/read.hpp"

namespace slab {

// This is a reduction that has been checked, and selects at least one element. It borrows all.
struct ReductionJob {
  const Dataset& dataset;
  const Datatype& memory_type;
  Scalar scalar;  // Scalar::other stands for magnitudes.
  bool has_booleans;
  const Space& space;
  Coordinates result_shape;  // It has a length for each axis of the CellGrid.
  const Recipe& recipe;
  Skipping skipping;
  const Dataset* row_mask;  // These two are as in CellSource.
  const DeviceTarget* target;
};

void run_reduction(const ReductionJob& job, const ReadOptions& options);

}  // namespace slab
