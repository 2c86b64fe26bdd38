// What cuda/ provides for queries. The numbers and the results lie in the GPU's memory, and the
// lists that describe them in the host's. Each call blocks, and works on a lane's stream.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "device/scan.hpp"

namespace slab {

struct DeviceTarget;

// What is wanted of each hit.
struct HitOutputs {
  Index first_index;  // Its index is this, and a step for each ordinal.
  Index index_step;
  Index value_size;  // Of the first operand, if that is wanted too; or 0.
};

struct DeviceHits {
  Index count = 0;
  std::shared_ptr<Byte> indices{};
  std::shared_ptr<Byte> values{};
};

// Tests the elements, and compacts those that pass in order. There are from 1 to 2^31 - 1 strips.
DeviceHits find_on_device(const DeviceTarget& target, const ScanView& scan,
                          const HitOutputs& outputs);

// Either way, or within the GPU.
void copy_for_query(const DeviceTarget& target, void* to, const void* from, std::size_t nbytes);

struct DeviceKey {
  Scalar scalar;
  bool is_descending;
};

// The sorted inputs of a merge.
struct DeviceRuns {
  std::span<const DeviceKey> keys;
  std::span<const Byte* const> columns;  // For each input, one for each key.
  std::span<const Index> starts;         // Where each input's rows start among all, and the end.
};

// The first row, among all, that belongs before the one that precedes it in its input.
std::optional<Index> find_disorder_on_device(const DeviceTarget& target, const DeviceRuns& runs);

struct SourceRow {
  Index source;
  Index row;
};

// A SourceRow for each row of the result.
std::shared_ptr<Byte> merge_on_device(const DeviceTarget& target, const DeviceRuns& runs);

struct DeviceSource {
  const Byte* data;
  bool is_repeated;  // Its one element stands for any.
};

// `rows` came from merge_on_device.
std::shared_ptr<Byte> take_on_device(const DeviceTarget& target,
                                     std::span<const DeviceSource> sources, Index size,
                                     const Byte* rows, Index count);

// Validity bits in words of 32, which are clear for the rows of repeated sources.
std::shared_ptr<Byte> mask_on_device(const DeviceTarget& target,
                                     std::span<const DeviceSource> sources, const Byte* rows,
                                     Index count);

}  // namespace slab
