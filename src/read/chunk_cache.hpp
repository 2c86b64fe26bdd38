// Decoded chunks in host memory. They are kept with the file's snapshot, where later handles find
// them too, and count against the file's chunk budget. All of this is safe for many threads.
#pragma once

#include <memory>

#include "codec/pipeline/pipeline.hpp"
#include "file/dataset.hpp"

namespace slab {

struct CachedChunk {
  Buffer buffer;
  Arrangement arrangement = Arrangement::plain;
};

// Returns null unless the chunk that is stored at `address` is in the cache.
std::shared_ptr<const CachedChunk> find_cached_chunk(const Dataset& dataset, Address address);

void cache_chunk(const Dataset& dataset, Address address,
                 const std::shared_ptr<const CachedChunk>& chunk);

// Empties the cache that the file's datasets share.
void forget_cached_chunks(const File& file);

}  // namespace slab
