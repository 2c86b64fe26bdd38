#include "write/session/write_cache.hpp"

#include <tuple>

namespace slab {
namespace {

constexpr std::size_t kMaxIdleDatasets = 1024;

bool has_idle_state(const std::pair<const Address, DatasetState>& entry) {
  return entry.second.is_idle();
}

std::uint64_t charge_of(const DirtyChunk& chunk) {
  return WriteCache::charge_for(chunk.elements.size());
}

void list_dirty_chunks(DatasetState& dataset, WriteCache::Entries& entries) {
  for (auto chunk = dataset.dirty.begin(); chunk != dataset.dirty.end(); ++chunk) {
    entries.push_back({&dataset, chunk});
  }
}

}  // namespace

DatasetState* WriteCache::find(Address dataset) {
  const auto found = datasets_.find(dataset);
  return found != datasets_.end() ? &found->second : nullptr;
}

DatasetState& WriteCache::add(DatasetHeader header) {
  const Address address = header.address;
  return datasets_
      .emplace(address, DatasetState{{std::make_shared<DatasetHeader>(std::move(header))}})
      .first->second;
}

std::vector<DatasetState*> WriteCache::grown_datasets() {
  std::vector<DatasetState*> grown;
  for (auto& [address, dataset] : datasets_) {
    if (dataset.has_grown) grown.push_back(&dataset);
  }
  return grown;
}

bool WriteCache::is_idle() const {
  return std::ranges::all_of(datasets_, has_idle_state);
}

void WriteCache::add_dirty(DatasetState& dataset, Coordinates chunk, DirtyChunk dirty) {
  const std::uint64_t charge = charge_of(dirty);
  dataset.dirty.emplace(std::vector(chunk.begin(), chunk.end()), std::move(dirty));
  dirty_nbytes_ += charge;
}

WriteCache::Entries WriteCache::dirty_chunks_of(DatasetState& dataset) {
  Entries entries;
  list_dirty_chunks(dataset, entries);
  return entries;
}

WriteCache::Entries WriteCache::all_dirty_chunks() {
  Entries entries;
  for (auto& [address, dataset] : datasets_) list_dirty_chunks(dataset, entries);
  return entries;
}

// It frees a quarter of the cache at least, so that there are chunks enough for every core.
WriteCache::Entries WriteCache::choose_to_evict(std::uint64_t nbytes) {
  if (dirty_nbytes_ + nbytes <= budget_nbytes_) return {};
  Entries entries = all_dirty_chunks();
  std::erase_if(entries,
                [&](const Entry& entry) { return entry.chunk->second.last_use == latest_use_; });
  std::ranges::sort(entries, {}, [](const Entry& entry) {
    return std::tie(entry.chunk->second.last_use, entry.chunk->first);
  });
  const std::uint64_t wanted =
      std::max(dirty_nbytes_ + nbytes - budget_nbytes_, budget_nbytes_ / 4);
  std::size_t count = 0;
  for (std::uint64_t freed = 0; count < entries.size() && freed < wanted; ++count) {
    freed += charge_of(entries[count].chunk->second);
  }
  entries.resize(count);
  return entries;
}

void WriteCache::remove(const Entries& entries) {
  for (const Entry& entry : entries) {
    dirty_nbytes_ -= charge_of(entry.chunk->second);
    entry.dataset->dirty.erase(entry.chunk);
  }
}

void WriteCache::remove_chunks_used_after(std::uint64_t use) {
  for (auto& [address, dataset] : datasets_) {
    std::erase_if(dataset.dirty, [&](const auto& entry) {
      const bool is_later = entry.second.last_use > use;
      if (is_later) dirty_nbytes_ -= charge_of(entry.second);
      return is_later;
    });
  }
}

void WriteCache::remove_dataset(Address dataset) {
  const auto found = datasets_.find(dataset);
  if (found == datasets_.end()) return;
  for (const auto& [chunk, dirty] : found->second.dirty) dirty_nbytes_ -= charge_of(dirty);
  datasets_.erase(found);
}

void WriteCache::clear() {
  datasets_.clear();
  dirty_nbytes_ = 0;
}

void WriteCache::forget_idle_datasets() {
  if (datasets_.size() < next_sweep_) return;
  std::erase_if(datasets_, has_idle_state);
  next_sweep_ = 2 * datasets_.size() + kMaxIdleDatasets;
}

}  // namespace slab
