#include "read/chunk_cache.hpp"

#include <algorithm>
#include <array>
#include <atomic>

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

// Datasets that are read by turns push one another's chunks out, and each small read would then
// decode a whole chunk. Only a handle that has had to decode a chunk again draws on this reserve.
constinit const CacheBudget reserve_for_turns(256 * kMiB, nullptr);

struct RepeatedChunks {
  explicit RepeatedChunks(std::uint64_t chunk_nbytes)
      : cache(share_global(reserve_for_turns), std::max(4 * kMiB, chunk_nbytes + kKiB)) {}
  void clear() const { cache.clear(); }

  // Returns whether the chunk is among the latest that the handle has decoded.
  bool note_decoding(Address address) const {
    if (std::ranges::any_of(latest, [&](const auto& it) { return it == address; })) return true;
    latest[count++ % latest.size()] = address;
    return false;
  }

  Cache<CachedChunk> cache;
  mutable std::array<std::atomic<Address>, 8> latest{};
  mutable std::atomic<std::size_t> count = 0;
};

// Returns null if the caller has set a limit, which leaves no room for a reserve.
const RepeatedChunks* repeated_chunks_of(const Dataset& dataset) {
  if (dataset.file().options().chunk_budget != default_chunk_budget()) return nullptr;
  return &dataset.caches().get<RepeatedChunks>(dataset.header().chunk_nbytes);
}

}  // namespace

std::shared_ptr<const CachedChunk> find_cached_chunk(const Dataset& dataset, Address address) {
  const CacheKey key{address, dataset.header().address};
  if (auto chunk = chunks_of(dataset).find(key)) return chunk;
  const RepeatedChunks* const repeated = repeated_chunks_of(dataset);
  return repeated != nullptr ? repeated->cache.find(key) : nullptr;
}

void cache_chunk(const Dataset& dataset, Address address,
                 const std::shared_ptr<const CachedChunk>& chunk) {
  const RepeatedChunks* const repeated = repeated_chunks_of(dataset);
  (repeated != nullptr && repeated->note_decoding(address) ? repeated->cache : chunks_of(dataset))
      .insert({address, dataset.header().address}, chunk, chunk->buffer.size());
}

void forget_cached_chunks(const File& file) {
  chunks_in(file.snapshot().caches(), file).clear();
}

}  // namespace slab
