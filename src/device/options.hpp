// What a caller may choose about work on a GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include "base/arithmetic.hpp"

namespace slab {

// Which side runs a stage of a read. The values are those of h5slab_gather and h5slab_decode. Only
// decoding can run on both.
enum class RunsOn : std::uint8_t { automatic, host, device, both };

struct DeviceOptions {
  std::optional<void*> stream;  // Our work starts after what is queued on this cudaStream_t.
  RunsOn gather = RunsOn::automatic;
  RunsOn decode = RunsOn::automatic;
  // This limits pinned host memory, and no more than that is used on the device to receive it.
  std::size_t staging_nbytes = 256 * kMiB;
  std::size_t scratch_nbytes = 1024 * kMiB;  // This limits device memory for decoding.

  // The library sets these, not the caller.
  int host_threads = 1;      // So many threads would share the decoding on the host.
  bool reads_cache = false;  // The chunks are in device memory already.
  // If set, this is called once the host has little left to do but wait for the GPU. Any of the
  // read's threads may call it, and more than one.
  std::function<void()> on_last_run{};
};

// Names the GPU for a result that the library allocates, where no buffer of the caller's picks one.
struct DeviceTarget {
  int device;
  DeviceOptions options;
};

}  // namespace slab
