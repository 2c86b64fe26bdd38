// A read by way of the device chunk cache. One thread walks the plan and hands the tiles that are
// there to the sink. The missing ones collect, and are loaded by an ordinary read.
#pragma once

#include "device/cache.hpp"
#include "read/buffer_output.hpp"

namespace slab {

// The GPU's side of it.
struct CacheDevice {
  int number;
  BufferOutput& output;  // It serves this transfer alone, and its sinks gather from device memory.
  FunctionRef<std::shared_ptr<Byte>(std::size_t nbytes)> allocate;
  FunctionRef<ReadSummary(const Transfer&, const ReadOptions&)> load;
  DeviceCache::Leases* leases = nullptr;  // If not null, the tiles stay leased here after the read.
};

// None if the read does not fit in the cache, or finds no memory for it. Then the transfer's plan
// is unused, and an ordinary read can start over.
std::optional<ReadSummary> read_through_cache(const Transfer& transfer, const CacheDevice& device,
                                              const ReadOptions& options);

}  // namespace slab
