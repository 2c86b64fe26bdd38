#include "read/page_cache.hpp"

#include <algorithm>

namespace slab {

void PageCache::read(const Container& file, Address address, MutableBytes out) {
  sets_.resize(set_count_);
  while (!out.empty()) {
    const Buffer* page = find(file, address / kPageNbytes);
    const std::size_t skipped = address % kPageNbytes;
    if (page == nullptr || page->size() <= skipped) return file.read(address, out);
    const std::size_t nbytes = std::min(out.size(), page->size() - skipped);
    std::copy_n(page->data() + skipped, nbytes, out.data());
    address += nbytes;
    out = out.subspan(nbytes);
  }
}

// Pages are scattered over the sets, since the rows of a grid lie a power of two apart.
PageCache::Set& PageCache::set_for(std::uint64_t page) {
  const std::uint64_t fraction = (page * 0x9E3779B97F4A7C15) >> 32;
  return sets_[(fraction * sets_.size()) >> 32];
}

bool PageCache::was_missed_before(Set& set, std::uint64_t page) const {
  const auto* const miss = std::ranges::find(set.misses, page, &PageUse::page);
  if (miss != set.misses.end()) return miss->transfer != transfer_;
  *std::ranges::min_element(set.misses, {}, &PageUse::transfer) = {page, transfer_};
  return false;
}

const Buffer* PageCache::find(const Container& file, std::uint64_t page) {
  Set& set = set_for(page);
  for (Slot& slot : set.slots) {
    if (slot.latest.page != page) continue;
    slot.latest.transfer = transfer_;
    return &slot.bytes;
  }
  if (sequential_.latest.page == page) return &sequential_.bytes;
  if (was_missed_before(set, page)) {
    const auto age = [](const Slot& slot) { return slot.latest.transfer; };
    return &fetch(file, page, *std::ranges::min_element(set.slots, {}, age));
  }
  return page > 0 && page - 1 == last_fetched_page_ ? &fetch(file, page, sequential_) : nullptr;
}

const Buffer& PageCache::fetch(const Container& file, std::uint64_t page, Slot& slot) {
  const Address start = page * kPageNbytes;
  slot.latest = {};
  if (slot.bytes.data() == nullptr) ++filled_slot_count_;
  file.read(start, slot.bytes.reset(std::min<std::uint64_t>(kPageNbytes, file.end() - start)));
  slot.latest = {page, transfer_};
  last_fetched_page_ = page;
  return slot.bytes;
}

}  // namespace slab
