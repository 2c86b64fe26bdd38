#include "device/device_cache.hpp"

namespace slab {

std::uint64_t DeviceCache::shelf_for(int device, std::uint64_t address, Coordinates shape) const {
  State& state = state_.get();
  const std::scoped_lock lock(state.mutex);
  return state.shelves
      .try_emplace({device, address, std::vector(shape.begin(), shape.end())}, state.next_shelf++)
      .first->second;
}

void DeviceCache::find(std::span<const Key> keys, std::vector<const Byte*>& found,
                       Pins& pins) const {
  found.assign(keys.size(), nullptr);
  State& state = state_.get();
  const std::scoped_lock lock(state.mutex);
  for (std::size_t k = 0; k < keys.size(); ++k) {
    const auto entry = state.places.find(keys[k]);
    if (entry == state.places.end()) continue;
    const Place& place = entry->second;
    found[k] = place.data;
    if (!pins.empty() && pins.back() == *place.segment) continue;
    pins.push_back(*place.segment);
    state.segments.splice(state.segments.begin(), state.segments, place.segment);
  }
}

bool DeviceCache::reserve(std::size_t nbytes) const {
  if (nbytes > budget_nbytes_) return false;
  Segments evicted;  // Freed after the lock is released.
  State& state = state_.get();
  const std::scoped_lock lock(state.mutex);
  for (auto kept = state.segments.end(); state.used_nbytes > budget_nbytes_ - nbytes;) {
    if (kept == state.segments.begin()) return false;
    const auto oldest = std::prev(kept);
    if (oldest->use_count() > 1) {  // Pins are taken only under the lock.
      kept = oldest;
      continue;
    }
    for (const Tile& tile : (*oldest)->tiles) {
      const auto entry = state.places.find(tile.key);
      if (entry != state.places.end() && entry->second.segment == oldest) state.places.erase(entry);
    }
    state.used_nbytes -= (*oldest)->nbytes;
    evicted.splice(evicted.end(), state.segments, oldest);
  }
  state.used_nbytes += nbytes;
  return true;
}

const Byte* DeviceCache::add(std::vector<Tile> tiles, std::size_t nbytes,
                             FunctionRef<std::shared_ptr<Byte>()> load, Pins& pins) const {
  Segments fresh{std::make_shared<Segment>(Segment{std::move(tiles), nbytes})};
  Segment& segment = *fresh.front();
  if (!reserve(nbytes)) return nullptr;
  State& state = state_.get();
  const auto give_up = [&] {
    const std::scoped_lock lock(state.mutex);
    state.used_nbytes -= nbytes;
  };
  try {
    segment.memory = load();
  } catch (...) {
    give_up();
    throw;
  }
  if (segment.memory == nullptr) {
    give_up();
    return nullptr;
  }

  // Where another thread has loaded the same tile meanwhile, its copy stays the one that is found.
  const std::scoped_lock lock(state.mutex);
  state.segments.splice(state.segments.begin(), fresh);
  pins.push_back(state.segments.front());
  for (const Tile& tile : segment.tiles) {
    state.places.try_emplace(tile.key,
                             Place{state.segments.begin(), segment.memory.get() + tile.offset});
  }
  return segment.memory.get();
}

void DeviceCache::clear() const {
  if (budget_nbytes_ == 0) return;
  Segments evicted;
  State& state = state_.get();
  const std::scoped_lock lock(state.mutex);
  state.shelves.clear();
  state.places.clear();
  evicted.swap(state.segments);
  for (const auto& segment : evicted) state.used_nbytes -= segment->nbytes;
}

}  // namespace slab
