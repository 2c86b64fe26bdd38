// What a read did, or would do, in the user's terms.
#pragma once

#include <optional>
#include <string>

#include "device/route.hpp"
#include "read/read.hpp"
#include "read/transfer.hpp"

namespace slab {

struct ChunkCounts {
  std::uint64_t total = 0;
  std::uint64_t touched = 0;
  std::uint64_t unwritten = 0;  // Of those touched.
};

// Walks the chunk index. The dataset is not virtual, and counts as one chunk if it is not chunked.
ChunkCounts count_chunks(const Transfer& transfer);

// The route and the path are those of the first transfer.
struct Explanation {
  ChunkCounts chunks;
  bool uses_libhdf5 = false;
  std::optional<DeviceRoute> route;  // A read into host memory has none.
  std::string path;  // It names the stages, as in "fetch > deflate > strided gather + unshuffle".
};

// Returns the route of a wave's leader.
using RouteChooser = FunctionRef<std::optional<DeviceRoute>(Transfers wave)>;

// Walks the chunk indexes, and those of a virtual dataset's sources.
Explanation explain(Transfers transfers, const ReadOptions& options, RouteChooser choose);

}  // namespace slab
