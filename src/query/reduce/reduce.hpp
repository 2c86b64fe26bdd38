// Sums, extremes and histograms of a selection, computed where its chunks are decoded.
#pragma once

#include <optional>

#include "device/options.hpp"
#include "device/tallies.hpp"
#include "query/reduce/statistic.hpp"
#include "read/read.hpp"

namespace slab {

// The fields mean what the arguments of h5slab_dataset_reduce do, and null what it does there.
struct Reduction {
  const Dataset& dataset;  // It is as it was opened: the reduction takes the file's turn itself.
  TypePtr memory_type;
  const Space* file_space;
  const std::uint64_t* result_shape;
  std::span<const Statistic> statistics;
  Skipping skipping{};
  bool takes_magnitudes = false;
  std::optional<DeviceTarget> target{};
};

// Finds all the statistics in one pass. After a failure, their buffers are unspecified.
void reduce(const Reduction& reduction, const ReadOptions& options);

}  // namespace slab
