// Device memory that belongs to the caller: finding its GPU, and plain copies to and from it.
#pragma once

#include <cstddef>

namespace slab {

// Returns the GPU that owns these bytes. Fails with "bad argument" if they are not device memory,
// and with "short buffer" if their last byte is not.
int device_of(const void* memory, std::size_t nbytes);

}  // namespace slab
