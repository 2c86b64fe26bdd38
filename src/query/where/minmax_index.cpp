#include "query/where/minmax_index.hpp"

#include "base/cache.hpp"
#include "read/chunk_cache.hpp"

namespace slab {

std::shared_ptr<const MinMaxIndex> MinMaxIndex::of(const Dataset& dataset, const Operand& operand,
                                                   const Tiling& tiling,
                                                   FileWatch::Patience patience) {
  constexpr Index kMaxTiles = 1 << 20;
  const DatasetHeader& header = dataset.header();
  const Container& file = dataset.file().container();
  const FileWatch* const watch = file.source().watch();
  if (header.is_virtual() || !header.external_segments.empty() || file.is_live() ||
      tiling.tile_count() > kMaxTiles || watch == nullptr || !watch->has_first_stamp() ||
      watch->settle(patience) != stamp_of(watch->at_open())) {
    return nullptr;
  }
  const Subject subject{header.address, operand.offset, tiling.grid().tile_size(),
                        tiling.tile_count()};
  const CacheKey key{header.address, static_cast<std::uint64_t>(operand.offset)};
  const auto& cache = dataset.file().snapshot().caches().get<Cache<MinMaxIndex>>();
  auto index = cache.find(key);
  if (index != nullptr) return index->subject() == subject ? index : nullptr;
  forget_cached_chunks(dataset.file());  // They may be older than a write that did not show.
  index = std::make_shared<MinMaxIndex>(subject, operand.scalar);
  cache.insert(key, index, subject.tile_count * sizeof(Entry));
  return index;
}

MinMaxIndex::MinMaxIndex(const Subject& subject, Scalar scalar)
    : subject_(subject), scalar_(scalar), entries_(subject.tile_count) {}

std::optional<Extremes> MinMaxIndex::find(Index tile) const {
  const Record found = record(tile);
  if (found.nan_count < 0) return std::nullopt;
  const auto value_of = [this](const std::uint64_t& bits) {
    return Numbers{scalar_, reinterpret_cast<const Byte*>(&bits), 1}[0];
  };
  return Extremes{value_of(found.min), value_of(found.max), found.nan_count};
}

void MinMaxIndex::learn(Index tile, const Extremes& extremes) const {
  Record record{0, 0, extremes.nan_count};
  with_scalar_type(scalar_, [&]<class T>(T /*zero*/) {
    store(reinterpret_cast<Byte*>(&record.min), static_cast<T>(extremes.min));
    store(reinterpret_cast<Byte*>(&record.max), static_cast<T>(extremes.max));
  });
  learn(tile, record);
}

MinMaxIndex::Record MinMaxIndex::record(Index tile) const {
  const Entry& entry = entries_[tile];
  const Index nan_count = entry.nan_count.load(std::memory_order_acquire);
  return {entry.min.load(std::memory_order_relaxed), entry.max.load(std::memory_order_relaxed),
          nan_count};
}

void MinMaxIndex::learn(Index tile, const Record& record) const {
  Entry& entry = entries_[tile];
  entry.min.store(record.min, std::memory_order_relaxed);
  entry.max.store(record.max, std::memory_order_relaxed);
  entry.nan_count.store(record.nan_count, std::memory_order_release);
}

}  // namespace slab
