// What a read did, or would do, in the user's terms.
#pragma once

#include <optional>
#include <string>

#include "device/route.hpp"
#include "read/transfer.hpp"

namespace slab {

struct ChunkCounts {
  std::uint64_t total = 0;
  std::uint64_t touched = 0;
  std::uint64_t unwritten = 0;  // Of those touched.
};

// Walks the chunk index. A dataset that is not chunked counts as one chunk.
ChunkCounts count_chunks(const Transfer& transfer);

// The stages, as "fetch > deflate > strided gather + unshuffle". Host memory has no route.
std::string describe_path(const Transfer& transfer, std::optional<DeviceRoute> route);

}  // namespace slab
