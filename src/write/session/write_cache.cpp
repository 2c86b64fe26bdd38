#include "write/session/write_cache.hpp"

#include <tuple>

#include "base/cpu_count.hpp"

namespace slab {
namespace {

constexpr std::size_t kMaxIdleDatasets = 1024;

// Chunks that came whole wait only until they are work enough for every core. Then they are still
// in the processor's cache, and their memory serves the next.
constexpr std::uint64_t kWholeNbytesPerThread = 2 * kMiB;

std::uint64_t charge_of(const DirtyChunk& chunk) {
  return WriteCache::charge_for(chunk.elements.capacity());
}

void list_dirty_chunks(DatasetState& dataset, WriteCache::Entries& entries) {
  for (auto chunk = dataset.dirty.begin(); chunk != dataset.dirty.end(); ++chunk) {
    entries.push_back({&dataset, chunk});
  }
}

bool may_get_more(const DatasetState& dataset, Coordinates chunk, const DirtyChunk& dirty) {
  const DatasetHeader& header = *dataset.header;
  return dataset.is_patch(dirty) || header.needed_nbytes(chunk) < header.chunk_nbytes;
}

}  // namespace

DatasetState* WriteCache::find(Address dataset) {
  const auto found = datasets_.find(dataset);
  return found != datasets_.end() ? &found->second : nullptr;
}

DatasetState& WriteCache::add(PendingDataset dataset) {
  newest_ = dataset.header->address;
  return datasets_.emplace(newest_, DatasetState{std::move(dataset)}).first->second;
}

void WriteCache::note_growth(DatasetState& dataset) {
  if (!std::exchange(dataset.has_grown, true)) busy_.emplace(dataset.header->address, &dataset);
}

std::vector<DatasetState*> WriteCache::grown_datasets() {
  std::vector<DatasetState*> grown;
  for (const auto& [address, dataset] : busy_) {
    if (dataset->has_grown) grown.push_back(dataset);
  }
  return grown;
}

bool WriteCache::is_idle() {
  while (!busy_.empty() && busy_.begin()->second->is_idle()) busy_.erase(busy_.begin());
  return busy_.empty();
}

void WriteCache::add_dirty(DatasetState& dataset, Coordinates chunk, DirtyChunk dirty) {
  const std::uint64_t charge = charge_of(dirty);
  busy_.try_emplace(dataset.header->address, &dataset);
  if (dirty.came_whole) whole_nbytes_ += charge;
  dataset.dirty.emplace(std::vector(chunk.begin(), chunk.end()), std::move(dirty));
  dirty_nbytes_ += charge;
}

void WriteCache::reserve(DirtyChunk& patch, std::uint64_t nbytes) {
  const std::uint64_t before = charge_of(patch);
  patch.elements.reserve(nbytes);
  dirty_nbytes_ += charge_of(patch) - before;
}

void WriteCache::make_whole(const DatasetState& dataset, Coordinates chunk, DirtyChunk& patch) {
  CodecScratch scratch;
  Buffer all;
  dataset.all_elements(chunk, patch, scratch, all);
  dirty_nbytes_ += all.capacity() - patch.elements.capacity();
  patch.elements = std::move(all);
  patch.first_byte = 0;
}

WriteCache::Entries WriteCache::dirty_chunks_of(DatasetState& dataset) {
  Entries entries;
  list_dirty_chunks(dataset, entries);
  return entries;
}

WriteCache::Entries WriteCache::all_dirty_chunks() {
  std::erase_if(busy_, [](const auto& entry) { return entry.second->is_idle(); });
  Entries entries;
  for (const auto& [address, dataset] : busy_) list_dirty_chunks(*dataset, entries);
  return entries;
}

// It frees a quarter of the cache at least, so that there are chunks enough for every core.
WriteCache::Entries WriteCache::choose_to_evict(std::uint64_t nbytes) {
  const bool has_room = has_room_for(nbytes);
  const std::uint64_t worth_threads = whole_nbytes_ / kWholeNbytesPerThread;
  if (has_room && (worth_threads == 0 || std::cmp_less(worth_threads, default_thread_count()))) {
    return {};
  }
  Entries entries = all_dirty_chunks();
  std::erase_if(entries, [&](const Entry& entry) {
    const DirtyChunk& dirty = entry.chunk->second;
    return dirty.last_use == latest_use_ || (has_room && !dirty.came_whole);
  });
  whole_nbytes_ = 0;
  if (has_room) return entries;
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

void WriteCache::remove_stored(const Entries& entries) {
  for (const Entry& entry : entries) entry.dataset->unfinished.clear();
  for (const Entry& entry : entries) {
    DatasetState& dataset = *entry.dataset;
    const auto stored = dataset.dirty.extract(entry.chunk);
    dirty_nbytes_ -= charge_of(stored.mapped());
    if (!dataset.header->pipeline.empty() && may_get_more(dataset, stored.key(), stored.mapped())) {
      dataset.unfinished.insert(std::move(stored.key()));
    }
  }
}

void WriteCache::undo_uses_after(std::uint64_t use) {
  for (auto& [address, dataset] : datasets_) {
    dataset.unfinished.clear();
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
  busy_.erase(dataset);
  datasets_.erase(found);
}

void WriteCache::clear() {
  busy_.clear();
  datasets_.clear();
  dirty_nbytes_ = whole_nbytes_ = 0;
}

void WriteCache::forget_idle_datasets() {
  if (datasets_.size() < next_sweep_) return;
  std::erase_if(busy_, [](const auto& entry) { return entry.second->is_idle(); });
  // A new dataset is about to be written, and parsing it would take a flush.
  std::erase_if(datasets_, [this](const auto& entry) {
    return entry.first != newest_ && entry.second.is_idle();
  });
  next_sweep_ = 2 * datasets_.size() + kMaxIdleDatasets;
}

}  // namespace slab
