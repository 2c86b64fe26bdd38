// Allocating device memory, and measuring it.
// cuda/ implements these functions, and those that allocate or free fail with "no device" if there
// is no GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "base/bytes.hpp"

namespace slab {

// Returns memory that any stream may use at once, or null for 0 bytes. Neither this call nor the
// release waits for the device, so let go of the memory only when no queued work uses it.
std::shared_ptr<Byte> allocate_pooled(int device, std::size_t nbytes);

// Does the same for a reduction's cell. From then on the pool keeps room for it, since mapping it
// anew would add a fifth to the time of the next reduction.
std::shared_ptr<Byte> allocate_for_cell(int device, std::size_t nbytes);

// Does the same for long-lived memory, which must not count among what the pool keeps for reuse.
std::shared_ptr<Byte> allocate_for_cache(int device, std::size_t nbytes);

// These two are cudaMalloc and cudaFree, for programs that do not use CUDA themselves.
void* allocate_on_device(int device, std::size_t nbytes);
void free_on_device(void* memory);

// What the library has in use now on all GPUs, and the most since the peaks were reset.
struct DeviceUsage {
  std::uint64_t pinned_nbytes;
  std::uint64_t peak_pinned_nbytes;
  std::uint64_t device_nbytes;
  std::uint64_t peak_device_nbytes;
};
DeviceUsage device_usage();
void reset_device_peaks();

}  // namespace slab
