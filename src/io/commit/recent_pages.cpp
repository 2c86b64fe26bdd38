#include "io/commit/recent_pages.hpp"

#include <algorithm>

namespace slab {

bool RecentPages::try_reading(std::uint64_t offset, MutableBytes out, Fetch fetch) {
  if (out.size() > kMostReadNbytes) return false;
  const std::unique_lock lock(mutex_, std::try_to_lock);  // Threads must not wait for each other.
  if (!lock) return false;
  while (!out.empty()) {
    const std::uint64_t page = offset / kPageNbytes;
    Slot& slot = slots_[page % slots_.size()];
    if (slot.page != page) {
      slot.page = kNoPage;
      if (!fetch(page * kPageNbytes, slot.bytes.reset(kPageNbytes))) return false;
      slot.page = page;
    }
    const std::size_t within = offset % kPageNbytes;
    const std::size_t count = std::min(out.size(), kPageNbytes - within);
    std::copy_n(slot.bytes.data() + within, count, out.begin());
    offset += count;
    out = out.subspan(count);
  }
  return true;
}

void RecentPages::forget(ByteRange range) {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t first = range.begin / kPageNbytes;
  const std::uint64_t last = (range.end - 1) / kPageNbytes;
  for (std::uint64_t page = first; page <= last && page - first < slots_.size(); ++page) {
    Slot& slot = slots_[page % slots_.size()];
    if (first <= slot.page && slot.page <= last) slot.page = kNoPage;
  }
}

}  // namespace slab
