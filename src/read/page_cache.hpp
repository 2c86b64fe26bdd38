#pragma once

#include <array>
#include <vector>

#include "format/container.hpp"

namespace slab {

// Saves system calls where small reads of unfiltered data follow or repeat one another. A page is
// fetched only once that shows, so scattered reads cost no more than without. It serves one thread.
class PageCache {
 public:
  static constexpr std::size_t kPageNbytes = 32 * kKiB;

  explicit PageCache(std::size_t budget_nbytes) : set_count_(budget_nbytes / kPageNbytes / kWays) {}

  [[nodiscard]] bool has_room() const { return set_count_ > 0; }

  [[nodiscard]] std::size_t held_nbytes() const {
    return sets_.size() * sizeof(Set) + filled_slot_count_ * kPageNbytes;
  }

  // Returns whether a read of this size may come through the cache.
  [[nodiscard]] bool takes(std::uint64_t nbytes) const {
    return has_room() && nbytes <= kPageNbytes / 4;
  }

  // What one transfer wants twice says nothing about the next.
  void begin_transfer() { ++transfer_; }

  // Does what Container::read() does. The cache must take a read of that size.
  void read(const Container& file, Address address, MutableBytes out);

 private:
  static constexpr std::uint64_t kNoPage = ~std::uint64_t{0};

  static constexpr std::size_t kWays = 4;

  struct PageUse {
    std::uint64_t page = kNoPage;
    std::uint64_t transfer = 0;
  };
  struct Slot {
    PageUse latest;
    Buffer bytes;
  };
  struct Set {
    std::array<Slot, kWays> slots;
    std::array<PageUse, kWays> misses;
  };

  Set& set_for(std::uint64_t page);

  // Returns whether an earlier transfer missed the page. It notes a first miss.
  bool was_missed_before(Set& set, std::uint64_t page) const;

  // Returns null if the page is not worth fetching yet.
  const Buffer* find(const Container& file, std::uint64_t page);

  const Buffer& fetch(const Container& file, std::uint64_t page, Slot& slot);

  std::size_t set_count_;
  std::size_t filled_slot_count_ = 0;
  std::uint64_t transfer_ = 0;
  std::vector<Set> sets_;  // The first read makes them.
  std::uint64_t last_fetched_page_ = kNoPage;
  Slot sequential_;  // Reads in order reuse this slot, which so stays in the processor's cache.
};

}  // namespace slab
