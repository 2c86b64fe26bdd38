// Checks what the device chunk cache must do, whether host memory stands in for the GPU's or not.
#pragma once

#include "support/random_dataset.hpp"

namespace test {

// Such a function reads into the vector. It returns how many pieces it found in the cache, or none
// if it passed the cache by.
using CacheReader = std::function<std::optional<std::uint64_t>(const h5slab::Dataset&,
                                                               const h5slab::Read&, ByteVector&)>;

void check_random_cached_reads(const CacheReader& read, int count);
void check_every_storage_is_cached(const CacheReader& read);
void check_eviction(const CacheReader& read);
void check_cache_follows_writes(const CacheReader& read, int count);
void check_threads_share_a_small_cache(const CacheReader& read);

}  // namespace test
