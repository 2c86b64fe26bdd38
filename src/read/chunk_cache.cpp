#include "read/chunk_cache.hpp"

#include "base/cache.hpp"

namespace slab {
namespace {

const Cache<CachedChunk>& chunks_in(const CacheSet& caches, const File& file) {
  return caches.get<Cache<CachedChunk>>(file.options().chunk_budget);
}

// In a live file, what one handle has cached may lack elements that a later one knows of.
const Cache<CachedChunk>& chunks_of(const Dataset& dataset) {
  const File& file = dataset.file();
  return chunks_in(file.container().is_live() ? dataset.caches() : file.snapshot().caches(), file);
}

}  // namespace

std::shared_ptr<const CachedChunk> find_cached_chunk(const Dataset& dataset, Address address) {
  return chunks_of(dataset).find({address, dataset.header().address});
}

void cache_chunk(const Dataset& dataset, Address address,
                 const std::shared_ptr<const CachedChunk>& chunk) {
  chunks_of(dataset).insert({address, dataset.header().address}, chunk, chunk->buffer.size());
}

void forget_cached_chunks(const File& file) {
  chunks_in(file.snapshot().caches(), file).clear();
}

}  // namespace slab
