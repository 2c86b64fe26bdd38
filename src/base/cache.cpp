#include "base/cache.hpp"

#include <array>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/per_process.hpp"

namespace slab {

// With the 40 MiB that the workers of a read may take, the chunks and the metadata of a file stay
// under 64 MiB. The rest is room for other files' metadata, and for min/max indexes.
constinit const CacheBudget process_cache_budget(32 * kMiB, nullptr);

struct CacheEntry {
  // About this much goes to an entry, its place in the table, and the allocations of a value.
  static constexpr std::size_t kOverheadNbytes = 320;

  struct Key {
    const CacheBudget* cache;  // A cache's own budget stands for it.
    CacheKey within;

    bool operator==(const Key&) const = default;
  };

  struct Neighbours {
    CacheEntry* older = nullptr;
    CacheEntry* newer = nullptr;
  };

  Key key;
  std::shared_ptr<const void> value;
  std::size_t nbytes;
  bool was_used = false;                 // Its shard's lock guards this.
  std::array<Neighbours, 3> in_queue{};  // One is for each of its budgets, the outermost first.
  CacheEntry* next_dropped = nullptr;
};

// Holds the entries of all caches. Whoever takes both locks takes that of the queues first.
class CacheStore {
 public:
  std::shared_ptr<const void> find(const CacheEntry::Key& key) {
    Shard& shard = shard_of(key);
    const std::scoped_lock lock(shard.mutex);
    const auto found = shard.entries.find(key);
    if (found == shard.entries.end()) return nullptr;
    found->second->was_used = true;
    return found->second->value;
  }

  void insert(std::unique_ptr<CacheEntry> entry) {
    const CacheBudget* const own = entry->key.cache;
    for (const CacheBudget* budget = own; budget != nullptr; budget = budget->outer_) {
      if (entry->nbytes > budget->limit_nbytes_) return;
    }
    Dropped dropped;
    const std::scoped_lock lock(queues_mutex_);
    Shard& shard = shard_of(entry->key);
    // The table changes only under both locks, so either is enough to read it.
    if (const auto old = shard.entries.find(entry->key); old != shard.entries.end()) {
      drop(*old->second, dropped);
    }
    for (const CacheBudget* budget = own; budget != nullptr; budget = budget->outer_) {
      make_room(*budget, entry->nbytes, dropped);
    }
    const std::scoped_lock shard_lock(shard.mutex);
    shard.entries.emplace(entry->key, entry.get());
    enqueue(*entry.release());
  }

  void clear(const CacheBudget& budget) {
    Dropped dropped;
    const std::scoped_lock lock(queues_mutex_);
    for (const Queue& queue = queue_of(budget); queue.oldest != nullptr;) {
      drop(*queue.oldest, dropped);
    }
  }

  std::size_t used_nbytes(const CacheBudget& budget) {
    const std::scoped_lock lock(queues_mutex_);
    return queue_of(budget).nbytes;
  }

  // Needs no lock, provided that no other thread is using the cache that the budget belongs to.
  static bool has_been_used(const CacheBudget& own) {
    return own.queue_.fork_generation == fork_generation();
  }

 private:
  using Queue = CacheBudget::Queue;

  static constexpr int kShardBits = 6;

  // The high bits are the best, so they choose the shard.
  struct Hash {
    std::size_t operator()(const CacheEntry::Key& key) const noexcept {
      constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15;
      const auto cache = reinterpret_cast<std::uintptr_t>(key.cache);
      return ((cache * kOdd + key.within.variant) * kOdd + key.within.address) * kOdd;
    }
  };

  struct alignas(64) Shard {
    std::mutex mutex;
    std::unordered_map<CacheEntry::Key, CacheEntry*, Hash> entries;
  };

  // Frees entries when it goes. It is declared before a lock, so that the lock is released first.
  class Dropped {
   public:
    Dropped() = default;
    Dropped(const Dropped&) = delete;
    Dropped& operator=(const Dropped&) = delete;
    ~Dropped() {
      while (first_ != nullptr) delete std::exchange(first_, first_->next_dropped);
    }

    void add(CacheEntry& entry) { entry.next_dropped = std::exchange(first_, &entry); }

   private:
    CacheEntry* first_ = nullptr;
  };

  Shard& shard_of(const CacheEntry::Key& key) { return shards_[Hash()(key) >> (64 - kShardBits)]; }

  // A forked child has a new store, so what a queue inherited is abandoned.
  static Queue& queue_of(const CacheBudget& budget) {
    const std::uint64_t generation = fork_generation();
    if (budget.queue_.fork_generation != generation) budget.queue_ = {generation};
    return budget.queue_;
  }

  template <class Visit>
  static void for_each_queue(const CacheEntry& entry, const Visit& visit) {
    std::size_t depth = 0;
    for (const CacheBudget* it = entry.key.cache; it != nullptr; it = it->outer_) ++depth;
    for (const CacheBudget* it = entry.key.cache; it != nullptr; it = it->outer_) {
      visit(queue_of(*it), --depth);
    }
  }

  static void enqueue(CacheEntry& entry) {
    for_each_queue(entry, [&](Queue& queue, std::size_t depth) {
      entry.in_queue[depth] = {queue.newest, nullptr};
      (queue.newest != nullptr ? queue.newest->in_queue[depth].newer : queue.oldest) = &entry;
      queue.newest = &entry;
      queue.nbytes += entry.nbytes;
      ++queue.length;
    });
  }

  static void dequeue(const CacheEntry& entry) {
    for_each_queue(entry, [&](Queue& queue, std::size_t depth) {
      const auto [older, newer] = entry.in_queue[depth];
      (older != nullptr ? older->in_queue[depth].newer : queue.oldest) = newer;
      (newer != nullptr ? newer->in_queue[depth].older : queue.newest) = older;
      queue.nbytes -= entry.nbytes;
      --queue.length;
    });
  }

  void drop(CacheEntry& entry, Dropped& dropped) {
    dequeue(entry);
    dropped.add(entry);
    Shard& shard = shard_of(entry.key);
    const std::scoped_lock lock(shard.mutex);
    shard.entries.erase(entry.key);
  }

  bool take_use(CacheEntry& entry) {
    const std::scoped_lock lock(shard_of(entry.key).mutex);
    return std::exchange(entry.was_used, false);
  }

  // Second chances are counted, since other threads could go on using every entry.
  void make_room(const CacheBudget& budget, std::size_t nbytes, Dropped& dropped) {
    const Queue& queue = queue_of(budget);
    for (std::size_t chances = queue.length; queue.nbytes > budget.limit_nbytes_ - nbytes;) {
      CacheEntry& oldest = *queue.oldest;
      if (chances > 0 && take_use(oldest)) {
        --chances;
        dequeue(oldest);
        enqueue(oldest);
      } else {
        drop(oldest, dropped);
      }
    }
  }

  std::array<Shard, 1 << kShardBits> shards_;
  std::mutex queues_mutex_;
};

namespace {

constinit ProcessGlobal<CacheStore> cache_store;

}  // namespace

std::size_t CacheBudget::used_nbytes() const {
  return cache_store.get().used_nbytes(*this);
}

UntypedCache::~UntypedCache() {
  if (CacheStore::has_been_used(own_)) clear();
}

void UntypedCache::clear() const {
  cache_store.get().clear(own_);
}

std::shared_ptr<const void> UntypedCache::find_untyped(const CacheKey& key) const {
  return cache_store.get().find({&own_, key});
}

void UntypedCache::insert_untyped(const CacheKey& key, std::shared_ptr<const void> value,
                                  std::size_t nbytes) const {
  cache_store.get().insert(std::make_unique<CacheEntry>(
      CacheEntry{{&own_, key}, std::move(value), nbytes + CacheEntry::kOverheadNbytes}));
}

}  // namespace slab
