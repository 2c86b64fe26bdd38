#pragma once

#include <array>
#include <vector>

#include "format/container.hpp"

namespace slab {

// Saves system calls where small reads of unfiltered data follow or repeat one another. A page is
// fetched only once that shows, so scattered reads cost no more than without. For one thread.
class PageCache {
 public:
  static constexpr std::size_t kPageNbytes = 32 * kKiB;

  explicit PageCache(std::size_t budget_nbytes) : set_count_(budget_nbytes / kPageNbytes / kWays) {}

  [[nodiscard]] bool has_room() const { return set_count_ > 0; }

  // What one transfer wants twice says nothing about the next.
  void begin_transfer() { ++transfer_; }

  // As Container::read.
  void read(const Container& file, Address address, MutableBytes out);

 private:
  static constexpr std::uint64_t kNoPage = ~std::uint64_t{0};

  static constexpr std::size_t kWays = 4;

  struct Visit {
    std::uint64_t page = kNoPage;
    std::uint64_t transfer = 0;
  };
  struct Slot {
    Visit latest;
    Buffer bytes;
  };
  struct Set {
    std::array<Slot, kWays> slots;
    std::array<Visit, kWays> misses;
  };

  Set& set_for(std::uint64_t page);

  // Notes the miss, if it is the first.
  bool was_missed_before(Set& set, std::uint64_t page) const;

  // Null if it is not worth fetching yet.
  const Buffer* find(const Container& file, std::uint64_t page);

  const Buffer& fetch(const Container& file, std::uint64_t page, Slot& slot);

  std::size_t set_count_;
  std::uint64_t transfer_ = 0;
  std::vector<Set> sets_;                // From the first small read on.
  std::uint64_t latest_page_ = kNoPage;  // That was fetched.
  Slot passing_;  // Reads in order reuse this one, which so stays in the processor's cache.
};

}  // namespace slab
