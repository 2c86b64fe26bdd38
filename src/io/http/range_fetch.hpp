// Fetches many ranges of one object at once.
#pragma once

#include <span>

#include "io/http/remote_object.hpp"

namespace slab {

// A longer range goes in several requests, since a server limits the rate of each connection.
inline constexpr std::uint64_t kMostRequestNbytes = 2 * kMiB;

// Calls take(i, offset, bytes) on this thread for the parts of ranges[i], in any order, until each
// byte has come once. The ranges must not be empty, and must lie within the object. Only a few
// dozen requests are ahead of `take`, so memory does not grow with the ranges.
using TakePart = FunctionRef<void(std::size_t i, std::uint64_t offset, Bytes bytes)>;
void fetch_ranges(RemoteObject& object, std::span<const ByteRange> ranges, TakePart take);

// Makes the object's first request, and returns at most `nbytes` of its first bytes.
Buffer fetch_head(RemoteObject& object, std::uint64_t nbytes);

}  // namespace slab
