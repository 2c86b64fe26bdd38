#include "engine/page_cache.hpp"

#include <algorithm>
#include <utility>

namespace slab {

void PageCache::read(const Container& file, Address address, MutableBytes out) {
  if (slot_count_ == 0 || out.size() > kPageNbytes / 4) return file.read(address, out);
  slots_.resize(slot_count_);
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

// Scattered, since the rows of a grid lie a power of two apart.
PageCache::Slot& PageCache::slot_for(std::uint64_t page) {
  const std::uint64_t fraction = (page * 0x9E3779B97F4A7C15) >> 32;
  return slots_[(fraction * slots_.size()) >> 32];
}

const Buffer* PageCache::find(const Container& file, std::uint64_t page) {
  Slot& slot = slot_for(page);
  if (slot.page == page) return &slot.bytes;
  const bool follows_one = page > 0 && page - 1 == latest_page_;
  if (std::exchange(slot.missed_page, page) != page && !follows_one) return nullptr;
  const Address start = page * kPageNbytes;
  slot.page = slot.missed_page = kNoPage;
  file.read(start, slot.bytes.reset(std::min<std::uint64_t>(kPageNbytes, file.end() - start)));
  slot.page = latest_page_ = page;
  return &slot.bytes;
}

}  // namespace slab
