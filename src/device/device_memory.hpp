#pragma once

#include <memory>

#include "base/bytes.hpp"

namespace slab {

// Memory that any stream may use at once; null for 0 bytes. Neither this nor its release waits for
// the device, so let go of it only when no queued work uses it.
std::shared_ptr<Byte> allocate_pooled(int device, std::size_t nbytes);

// The same for memory that stays, and so must not count among what the pool keeps for later calls.
std::shared_ptr<Byte> allocate_for_cache(int device, std::size_t nbytes);

}  // namespace slab
