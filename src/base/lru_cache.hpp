#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "base/per_process.hpp"

namespace slab {

// Says where a cached value came from: an address in a file, and whatever else tells two readings
// of that address apart.
struct CacheKey {
  std::uint64_t address;
  std::uint64_t variant;

  bool operator==(const CacheKey&) const = default;
};

// Keeps immutable values under a byte budget; the least recently used go first. It is safe for many
// threads, and is empty again in a forked child. The lock is held for the look-up alone.
template <class Value>
class LruCache {
 public:
  using Handle = std::shared_ptr<const Value>;

  explicit LruCache(std::size_t budget_nbytes) : budget_nbytes_(budget_nbytes) {}

  [[nodiscard]] std::size_t budget_nbytes() const { return budget_nbytes_; }

  [[nodiscard]] Handle find(const CacheKey& key) const {
    State& state = state_.get();
    const std::scoped_lock lock(state.mutex);
    const auto found = state.places.find(key);
    if (found == state.places.end()) return nullptr;
    state.entries.splice(state.entries.begin(), state.entries, found->second);
    return found->second->value;
  }

  // Does nothing if the key is present or the value alone exceeds the budget.
  void insert(const CacheKey& key, Handle value, std::size_t nbytes) const {
    const std::size_t charge = nbytes + kEntryOverheadNbytes;
    if (charge > budget_nbytes_) return;
    Entries fresh{{key, std::move(value), charge}};
    Entries evicted;  // They are freed after the lock is released.
    State& state = state_.get();
    const std::scoped_lock lock(state.mutex);
    if (!state.places.try_emplace(key, fresh.begin()).second) return;
    state.entries.splice(state.entries.begin(), fresh);
    state.used_nbytes += charge;
    while (state.used_nbytes > budget_nbytes_) {
      const auto oldest = std::prev(state.entries.end());
      state.used_nbytes -= oldest->charge;
      state.places.erase(oldest->key);
      evicted.splice(evicted.end(), state.entries, oldest);
    }
  }

  void clear() const {
    State& state = state_.get();
    const std::scoped_lock lock(state.mutex);
    state.places.clear();
    state.entries.clear();
    state.used_nbytes = 0;
  }

 private:
  static constexpr std::size_t kEntryOverheadNbytes = 256;

  struct Entry {
    CacheKey key;
    Handle value;
    std::size_t charge;
  };
  using Entries = std::list<Entry>;
  struct Hash {
    std::size_t operator()(const CacheKey& key) const noexcept { return key.address ^ key.variant; }
  };
  struct State {
    std::mutex mutex;
    Entries entries;  // The most recently used comes first.
    std::unordered_map<CacheKey, typename Entries::iterator, Hash> places;
    std::size_t used_nbytes = 0;
  };

  std::size_t budget_nbytes_;
  PerProcess<State> state_;
};

}  // namespace slab
