// Chooses which side decodes and which gathers, in a read into device memory. Nothing here calls
// CUDA, so `explain` gives the same answers on a machine without a GPU.
#pragma once

#include <cstddef>
#include <cstdint>

#include "device/options.hpp"
#include "read/transfer.hpp"

namespace slab {

// Where the stages of one transfer run.
struct DeviceRoute {
  RunsOn decode;
  RunsOn gather;  // This is about what the host decodes. The device gathers what it decodes.
  bool uses_scratch = false;  // It is false if the device only unpacks N-bit or scale-offset.
  bool is_from_cache = false;
};

inline constexpr DeviceRoute kRouteFromCache{RunsOn::device, RunsOn::device, false, true};

// Fails if the options force on the device what it cannot do.
DeviceRoute choose_route(const Transfer& transfer, const DeviceOptions& options);

// Returns true if the transfer may go through the device chunk cache, provided that it fits.
bool can_use_device_cache(const Transfer& transfer, const DeviceOptions& options);

// The memory that the device needs to decode one chunk of a transfer.
struct DecodeFootprint {
  // A decoded chunk is aligned to this, which suits elements of any type.
  static constexpr std::size_t kAlignment = 16;

  explicit DecodeFootprint(const Transfer& transfer);

  std::uint64_t stored_nbytes;   // The host decodes any chunk that is stored in more bytes.
  std::uint64_t scratch_nbytes;  // This holds the stored and the decoded bytes, both aligned.
};

}  // namespace slab
