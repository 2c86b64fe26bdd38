#include "read/chunk_cache.hpp"

#include "base/lru_cache.hpp"

namespace slab {
namespace {

using ChunkCache = LruCache<CachedChunk>;

const ChunkCache& shared_chunks(const File& file) {
  return file.snapshot().caches().get<ChunkCache>(file.options().chunk_cache_nbytes);
}

const ChunkCache& own_chunks(const Dataset& dataset) {
  return dataset.caches().get<ChunkCache>(dataset.file().options().chunk_cache_nbytes / 4);
}

// In a live file, what one handle has cached may lack elements that a later one knows of.
bool may_share_chunks(const File& file) {
  return !file.container().is_live();
}

}  // namespace

std::shared_ptr<const CachedChunk> find_cached_chunk(const Dataset& dataset, Address address) {
  const CacheKey key{address, dataset.header().address};
  auto chunk = may_share_chunks(dataset.file()) ? shared_chunks(dataset.file()).find(key) : nullptr;
  return chunk != nullptr ? chunk : own_chunks(dataset).find(key);
}

void cache_chunk(const Dataset& dataset, Address address,
                 const std::shared_ptr<const CachedChunk>& chunk) {
  const CacheKey key{address, dataset.header().address};
  own_chunks(dataset).insert(key, chunk, chunk->buffer.size());
  if (may_share_chunks(dataset.file())) {
    shared_chunks(dataset.file()).insert(key, chunk, chunk->buffer.size());
  }
}

void forget_cached_chunks(const File& file) {
  shared_chunks(file).clear();
}

}  // namespace slab
