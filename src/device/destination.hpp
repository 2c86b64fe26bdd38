// Device memory as the destination of a read.
// cuda/ implements these functions, and they fail with "no device" if there is no GPU.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "device/options.hpp"
#include "read/destination.hpp"

namespace slab {

// Returns the GPU that holds the transfers' buffers, or none if no transfer has an element. Fails
// with "bad argument" unless all of them lie on one GPU.
std::optional<int> device_of_buffers(std::span<const Transfer* const> transfers);

// Returns a destination for these transfers. What it writes is ordered after the work that is on
// the options' stream now.
std::unique_ptr<Destination> open_device_destination(int device,
                                                     std::span<const Transfer* const> transfers,
                                                     const DeviceOptions& options);

}  // namespace slab
