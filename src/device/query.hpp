// What cuda/ provides for queries. The numbers and the results lie in the GPU's memory, and the
// lists that describe them in the host's. Each call blocks. The target's GPU must have passed
// check_device_number().
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "device/scan.hpp"

namespace slab {

struct DeviceTarget;

// Says what a scan is to write for each hit.
struct HitOutputs {
  Index first_index;  // A hit's index is first_index + its ordinal * index_step.
  Index index_step;
  Index value_size;  // The first operand's values have this size; 0 if they are not wanted.
};

// Both arrays are null if there is no hit.
struct DeviceHits {
  Index count = 0;
  std::shared_ptr<Byte> indices{};
  std::shared_ptr<Byte> values{};
};

// Tests the elements, and compacts those that pass in order. The scan must have from 1 to 2^31 - 1
// strips.
DeviceHits find_on_device(const DeviceTarget& target, const ScanView& scan,
                          const HitOutputs& outputs);

// Copies to the GPU, from it, or within it.
void copy_for_query(const DeviceTarget& target, void* to, const void* from, std::size_t nbytes);

struct DeviceKey {
  Scalar scalar;
  bool is_descending;
};

// The sorted inputs of a merge.
struct DeviceRuns {
  std::span<const DeviceKey> keys;
  std::span<const Byte* const> columns;  // Each input in turn has one for each key.
  std::span<const Index> starts;         // Input i has the rows from starts[i] to starts[i + 1].
};

// Returns the first row, counted among all, that belongs before the preceding row of its input; or
// none if all inputs are sorted.
std::optional<Index> find_disorder_on_device(const DeviceTarget& target, const DeviceRuns& runs);

struct SourceRow {
  Index source;
  Index row;
};

// Returns an array that has a SourceRow for each row of the merged result.
std::shared_ptr<Byte> merge_on_device(const DeviceTarget& target, const DeviceRuns& runs);

struct DeviceSource {
  const Byte* data;
  bool is_repeated;  // If this is true, its one element stands for every row.
};

// Gathers a column of `count` elements of `size` bytes. `rows` must come from merge_on_device().
std::shared_ptr<Byte> take_on_device(const DeviceTarget& target,
                                     std::span<const DeviceSource> sources, Index size,
                                     const Byte* rows, Index count);

// Returns validity bits in words of 32, which are clear for the rows of repeated sources.
std::shared_ptr<Byte> mask_on_device(const DeviceTarget& target,
                                     std::span<const DeviceSource> sources, const Byte* rows,
                                     Index count);

}  // namespace slab
