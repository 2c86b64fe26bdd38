// A writer's side of one store: it chooses the pages to keep, and finds room for them.
#pragma once

#include <vector>

#include "io/commit/range_set.hpp"
#include "io/live/page_store.hpp"
#include "io/live/signals.hpp"

namespace slab {

class StoreFiller {
 public:
  explicit StoreFiller(std::shared_ptr<PageStore> store);

  [[nodiscard]] const PageStore& store() const { return *store_; }
  [[nodiscard]] PageStore::Ledger& ledger() const { return store_->ledger(); }

  // Gives up the pages from before the earliest pin, and all those of a broken store.
  void drop_unneeded(Signals signals);

  // Copies the file's pages in these ranges, as far as a reader may need them. If the store is
  // full its oldest pages make way, and their readers become stale.
  void keep(const ByteSource& file, std::span<const ByteRange> ascending);

 private:
  [[nodiscard]] std::vector<ByteRange> choose_pages(std::span<const ByteRange> ascending);
  void put(const ByteSource& file, ByteRange pages);
  void start_block(std::uint64_t block);
  void drop_before(std::uint64_t block);

  std::shared_ptr<PageStore> store_;

  // A reader could change the ledger's, so these are the ones that count.
  std::uint64_t first_block_;
  std::uint64_t next_position_;

  std::vector<bool> is_frame_used_;
  std::size_t first_free_frame_ = 0;  // None before it is free.

  std::uint64_t latest_pin_ = 0;
  RangeSet kept_since_pin_;
};

}  // namespace slab
