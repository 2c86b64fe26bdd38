#include "device/cache.hpp"

#include "file/file.hpp"

namespace slab {
namespace {

struct SnapshotTiles {
  explicit SnapshotTiles(std::size_t budget_nbytes) : cache(budget_nbytes) {}
  void clear() const { cache.clear(); }

  DeviceCache cache;
  mutable std::uint64_t write_call_count = 0;  // The writer's lock guards it.
};

}  // namespace

const DeviceCache& device_cache_of(const File& file) {
  const auto& tiles =
      file.snapshot().caches().get<SnapshotTiles>(file.options().device_cache_nbytes);
  // Tiles are found by their coordinates, so they would hide a chunk that is not stored yet.
  if (const WriterView* const writer = file.writer()) {
    const std::uint64_t count = writer->write_call_count();
    if (std::exchange(tiles.write_call_count, count) != count) tiles.clear();
  }
  return tiles.cache;
}

std::uint64_t DeviceCache::dataset_id_for(int device, std::uint64_t address,
                                          Coordinates shape) const {
  State& state = state_.get();
  const std::scoped_lock lock(state.mutex);
  return state.dataset_ids
      .try_emplace({device, address, std::vector(shape.begin(), shape.end())},
                   state.next_dataset_id++)
      .first->second;
}

void DeviceCache::find(std::span<const Key> keys, std::vector<const Byte*>& found,
                       Leases& leases) const {
  found.assign(keys.size(), nullptr);
  State& state = state_.get();
  const std::scoped_lock lock(state.mutex);
  for (std::size_t k = 0; k < keys.size(); ++k) {
    const auto entry = state.places.find(keys[k]);
    if (entry == state.places.end()) continue;
    const Place& place = entry->second;
    found[k] = place.data;
    if (!leases.empty() && leases.back() == *place.allocation) continue;
    leases.push_back(*place.allocation);
    state.allocations.splice(state.allocations.begin(), state.allocations, place.allocation);
  }
}

bool DeviceCache::reserve(std::size_t nbytes) const {
  if (nbytes > budget_nbytes_) return false;
  Allocations evicted;  // These are freed after the lock is released.
  State& state = state_.get();
  const std::scoped_lock lock(state.mutex);
  for (auto kept = state.allocations.end(); state.used_nbytes > budget_nbytes_ - nbytes;) {
    if (kept == state.allocations.begin()) return false;
    const auto oldest = std::prev(kept);
    if (oldest->use_count() > 1) {  // Leases are taken only under the lock.
      kept = oldest;
      continue;
    }
    for (const Tile& tile : (*oldest)->tiles) {
      const auto entry = state.places.find(tile.key);
      if (entry != state.places.end() && entry->second.allocation == oldest)
        state.places.erase(entry);
    }
    state.used_nbytes -= (*oldest)->nbytes;
    evicted.splice(evicted.end(), state.allocations, oldest);
  }
  state.used_nbytes += nbytes;
  return true;
}

const Byte* DeviceCache::add(std::vector<Tile> tiles, std::size_t nbytes,
                             FunctionRef<std::shared_ptr<Byte>()> load, Leases& leases) const {
  Allocations fresh{std::make_shared<Allocation>(Allocation{std::move(tiles), nbytes})};
  Allocation& allocation = *fresh.front();
  if (!reserve(nbytes)) return nullptr;
  State& state = state_.get();
  const auto give_up = [&] {
    const std::scoped_lock lock(state.mutex);
    state.used_nbytes -= nbytes;
  };
  try {
    allocation.memory = load();
  } catch (...) {
    give_up();
    throw;
  }
  if (allocation.memory == nullptr) {
    give_up();
    return nullptr;
  }

  // Where another thread has loaded the same tile meanwhile, its copy stays the one that is found.
  const std::scoped_lock lock(state.mutex);
  state.allocations.splice(state.allocations.begin(), fresh);
  leases.push_back(state.allocations.front());
  for (const Tile& tile : allocation.tiles) {
    state.places.try_emplace(
        tile.key, Place{state.allocations.begin(), allocation.memory.get() + tile.offset});
  }
  return allocation.memory.get();
}

void DeviceCache::clear() const {
  if (budget_nbytes_ == 0) return;
  Allocations evicted;
  State& state = state_.get();
  const std::scoped_lock lock(state.mutex);
  state.dataset_ids.clear();
  state.places.clear();
  evicted.swap(state.allocations);
  for (const auto& allocation : evicted) state.used_nbytes -= allocation->nbytes;
}

}  // namespace slab
