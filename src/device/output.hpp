// Device memory as the output of a read.
// cuda/ implements these functions, and they fail with "no device" if there is no GPU.
#pragma once

#include <memory>
#include <optional>

#include "device/options.hpp"
#include "read/buffer_output.hpp"

namespace slab {

// Returns the GPU that holds the transfers' buffers, or none if no transfer has an element. Fails
// with "bad argument" unless all of them lie on one GPU.
std::optional<int> device_of_buffers(Transfers transfers);

// Returns an output for these transfers, which it borrows. What it writes is ordered after the work
// that is on the options' stream now.
std::unique_ptr<BufferOutput> open_device_output(int device, Transfers transfers,
                                                 const DeviceOptions& options);

}  // namespace slab
