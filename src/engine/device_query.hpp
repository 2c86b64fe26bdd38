// What cuda/ provides for queries. All pointers are to the GPU's memory, and each call blocks.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "engine/device_test.hpp"

namespace slab {

struct DeviceHits {
  Index count = 0;
  std::shared_ptr<Byte> places{};  // Ascending, as Index.
};

// Tests `count` elements, and compacts those that pass in order.
DeviceHits find_on_device(int device, std::span<const TestStep> steps, Index count);

// Element i of the result is that at places[i].
std::shared_ptr<Byte> pick_on_device(int device, const Byte* elements, Index size,
                                     const DeviceHits& hits);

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
std::optional<Index> find_disorder_on_device(int device, const DeviceRuns& runs);

struct SourceRow {
  Index source;
  Index row;
};

// A SourceRow for each row of the result.
std::shared_ptr<Byte> merge_on_device(int device, const DeviceRuns& runs);

struct DeviceSource {
  const Byte* data;
  bool is_repeated;  // Its one element stands for any.
};

// `rows` came from merge_on_device.
std::shared_ptr<Byte> take_on_device(int device, std::span<const DeviceSource> sources, Index size,
                                     const Byte* rows, Index count);

// Validity bits in words of 32, which are clear for the rows of repeated sources.
std::shared_ptr<Byte> mask_on_device(int device, std::span<const DeviceSource> sources,
                                     const Byte* rows, Index count);

}  // namespace slab
