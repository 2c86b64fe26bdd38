// Reading into device memory: the engine's choices, and what cuda/ provides.
#pragma once

#include <memory>
#include <span>

#include "engine/destination.hpp"

namespace slab {

// The values are those of h5slab_gather.
enum class GatherSite : std::uint8_t { automatic, host, device };

struct DeviceOptions {
  void* stream = nullptr;
  GatherSite gather = GatherSite::automatic;
  std::size_t staging_nbytes = 256 * kMiB;  // Of pinned memory, and as much again on the device.
};

// Host or device. Fails if the options force the device, and it cannot do the conversion.
GatherSite choose_gather_site(const Transfer& transfer, const DeviceOptions& options);

// Fails with "no device" if there is none, and with "bad argument" unless all the buffers lie on
// one GPU. What it writes is ordered after the work already on the stream.
std::unique_ptr<Destination> open_device_destination(std::span<const Transfer* const> transfers,
                                                     const DeviceOptions& options);

// Fails with "no device", and says why, rather than return 0.
int count_devices();

// For programs that do not use CUDA themselves. The copy blocks, and goes either way.
void* allocate_on_device(int device, std::size_t nbytes);
void free_on_device(void* memory);
void copy_with_device(void* to, const void* from, std::size_t nbytes);

}  // namespace slab
