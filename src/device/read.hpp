// A read into device memory, from choosing its way to its end.
#pragma once

#include "device/cache.hpp"
#include "device/route.hpp"
#include "read/buffer_output.hpp"

namespace slab {

struct DeviceSummary {
  ReadSummary read;
  DeviceRoute route;  // That the first transfer took.
};

// The most threads that one of the device reads that are at work should have.
int share_of_cores();

// Sets `host_threads` to what these transfers can count on now.
DeviceOptions with_host_threads(Transfers transfers, const ReadOptions& options,
                                DeviceOptions device);

// There is at least one transfer.
DeviceSummary read_to_device(Transfers transfers, const ReadOptions& options,
                             const DeviceOptions& device);

// Loads what is missing into the device chunk cache, and shows `output` the tiles there, which
// stay for as long as the leases. Returns false if the cache cannot hold them all.
bool visit_resident_tiles(const Transfer& transfer, BufferOutput& output,
                          DeviceCache::Leases& leases, const ReadOptions& options,
                          const DeviceTarget& target);

// One request, into dense memory of the library's on that GPU. Null if nothing is selected.
std::shared_ptr<Byte> read_dense_to_device(const Dataset& dataset, const Datatype& memory_type,
                                           const Space& file_space, const ReadOptions& options,
                                           const DeviceTarget& target);

}  // namespace slab
