// All caches in host memory draw on one budget, so open files and datasets add nothing to it.
//
// Budgets nest, and an entry counts against its cache's own and against each one around that:
//
//     the process ─┬─ decoded chunks ─┬─ those of one snapshot
//                  │                  └─ those of another
//                  └─ one snapshot's metadata
//
// A budget that is full drops its oldest entries, whichever cache they are in. One that was used
// since it last came up goes to the back of the queue instead. So a hit only sets a flag, under one
// of many locks, and leaves the queues and their lock to those who add or drop entries.
//
// All of this is safe for many threads. In a forked child every cache is empty again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>

namespace slab {

// Where a cached value came from: an address in a file, and whatever else tells two readings of
// that address apart.
struct CacheKey {
  std::uint64_t address;
  std::uint64_t variant = 0;

  bool operator==(const CacheKey&) const = default;
};

struct CacheEntry;

class CacheBudget {
 public:
  static constexpr std::size_t kNoLimit = std::numeric_limits<std::size_t>::max();

  // `outer` must outlive this, or be null. With a cache's own, budgets nest at most three deep.
  constexpr CacheBudget(std::size_t limit_nbytes, const CacheBudget* outer)
      : limit_nbytes_(limit_nbytes), outer_(outer) {}
  CacheBudget(const CacheBudget&) = delete;
  CacheBudget& operator=(const CacheBudget&) = delete;
  ~CacheBudget() = default;

  [[nodiscard]] std::size_t limit_nbytes() const { return limit_nbytes_; }
  [[nodiscard]] std::size_t used_nbytes() const;

 private:
  friend class CacheStore;

  struct Queue {
    std::uint64_t fork_generation = ~std::uint64_t{0};
    std::size_t nbytes = 0;
    std::size_t length = 0;
    CacheEntry* oldest = nullptr;
    CacheEntry* newest = nullptr;
  };

  std::size_t limit_nbytes_;
  const CacheBudget* outer_;
  mutable Queue queue_;
};

using SharedBudget = std::shared_ptr<const CacheBudget>;

extern constinit const CacheBudget process_cache_budget;

// Points to a budget that is never destroyed, and so needs no owner.
inline SharedBudget share_global(const CacheBudget& budget) {
  return {SharedBudget(), &budget};
}

// Does the work of Cache, whatever the type of its values.
class UntypedCache {
 public:
  explicit UntypedCache(SharedBudget outer = share_global(process_cache_budget),
                        std::size_t limit_nbytes = CacheBudget::kNoLimit)
      : outer_(std::move(outer)), own_(limit_nbytes, outer_.get()) {}
  UntypedCache(const UntypedCache&) = delete;
  UntypedCache& operator=(const UntypedCache&) = delete;
  ~UntypedCache();

  void clear() const;

 protected:
  [[nodiscard]] std::shared_ptr<const void> find_untyped(const CacheKey& key) const;
  void insert_untyped(const CacheKey& key, std::shared_ptr<const void> value,
                      std::size_t nbytes) const;

 private:
  SharedBudget outer_;
  CacheBudget own_;
};

// Holds immutable values, which go at the latest when it does. No lock is held while a value is
// destroyed, but any thread may do that.
template <class Value>
class Cache : public UntypedCache {
 public:
  using Handle = std::shared_ptr<const Value>;
  using UntypedCache::UntypedCache;

  // Returns null if there is no such entry.
  [[nodiscard]] Handle find(const CacheKey& key) const {
    return std::static_pointer_cast<const Value>(find_untyped(key));
  }

  // Adds an entry, or replaces the one with this key. Does nothing if it alone exceeds a budget.
  void insert(const CacheKey& key, Handle value, std::size_t nbytes) const {
    insert_untyped(key, std::move(value), nbytes);
  }
};

}  // namespace slab
