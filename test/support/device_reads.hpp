// Reads into device memory, and brings the results back to the host to be checked.
#pragma once

#include "device/cache.hpp"
#include "read/buffer_output.hpp"
#include "support/testing.hpp"

namespace test {

h5slab_read_options decoding_on(h5slab_decode decode);

// `buffer` and the validity mask give the device memory its earlier contents, and get the later
// ones.
h5slab_read_report read_by_way_of_device(const h5slab::Dataset& dataset, h5slab::Read how,
                                         h5slab_read_options options, ByteVector& buffer);

// Returns false if decoding on the device finds damage. Then the error must name the chunk at
// `first`.
bool device_accepts_chunk(const h5slab::Dataset& line, std::uint64_t first,
                          const h5slab::Space& space, ByteVector& found);

ByteVector download(const void* device_memory, std::size_t nbytes);

// Requires the same layout and the same bytes, in the children too.
void require_same_values(const h5slab::Values& on_device, const h5slab::Values& on_host);

// Returns the same dataset, in a file that is opened anew with a device chunk cache, and none on
// the host.
h5slab::Dataset with_device_cache(const h5slab::Dataset& dataset, std::size_t budget_nbytes);

// Does what read_through_cache() does, with host memory standing in for the GPU's.
std::optional<slab::ReadSummary> deliver_from_cache_on_host(const slab::Transfer& transfer,
                                                            slab::BufferOutput& output,
                                                            slab::DeviceCache::Leases* leases);

// Makes a whole read that way, and returns how many pieces it found in the cache. If the read
// passes the cache by, it reads as usual and returns none.
std::optional<std::uint64_t> read_through_cache_on_host(const h5slab::Dataset& dataset,
                                                        const h5slab::Read& how,
                                                        ByteVector& buffer);

}  // namespace test
