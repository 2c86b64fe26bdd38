#pragma once

#include <vector>

#include "format/container.hpp"

namespace slab {

// Saves system calls where small reads of unfiltered data follow or repeat one another. A page is
// fetched only once that shows, so scattered reads cost no more than without. For one thread.
class PageCache {
 public:
  static constexpr std::size_t kPageNbytes = 32 * kKiB;

  explicit PageCache(std::size_t budget_nbytes) : slot_count_(budget_nbytes / kPageNbytes) {}

  [[nodiscard]] bool has_room() const { return slot_count_ > 0; }

  // As Container::read.
  void read(const Container& file, Address address, MutableBytes out);

 private:
  static constexpr std::uint64_t kNoPage = ~std::uint64_t{0};

  struct Slot {
    std::uint64_t page = kNoPage;
    std::uint64_t missed_page = kNoPage;
    Buffer bytes;
  };

  Slot& slot_for(std::uint64_t page);

  // Null if it is not worth fetching yet.
  const Buffer* find(const Container& file, std::uint64_t page);

  std::size_t slot_count_;
  std::vector<Slot> slots_;              // From the first small read on.
  std::uint64_t latest_page_ = kNoPage;  // That was fetched.
};

}  // namespace slab
