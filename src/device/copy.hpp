// Plain copies between the host and a GPU. Each returns when its bytes have arrived.
// cuda/ implements these functions, and they fail with "no device" if there is no GPU.
#pragma once

#include <cstddef>
#include <span>

#include "base/bytes.hpp"
#include "base/function_ref.hpp"
#include "device/options.hpp"

namespace slab {

// Returns the most bytes that one target of upload() may have.
std::size_t max_upload_nbytes(const DeviceOptions& options);

// Calls fill(k, memory) on up to `threads` threads (0 for the default), and sends what that leaves
// in the pinned memory to targets[k].
void upload(std::span<const MutableBytes> targets, const DeviceTarget& device, int threads,
            FunctionRef<void(std::size_t, MutableBytes)> fill);

// Fails unless the bytes are device memory, and the stream is one that can be waited for.
void check_device_source(Bytes source, void* stream);

// Fills `out` from the start of `source`, after the work that is on the stream now.
void download(Bytes source, MutableBytes out, void* stream);

// Copies in either direction, after the work on the default stream of the memory's GPU. It serves
// programs that do not use CUDA themselves.
void copy_with_device(void* to, const void* from, std::size_t nbytes);

}  // namespace slab
