#include "format/cache_image.hpp"

#include <algorithm>
#include <cstring>

namespace slab {

void CacheImage::apply(Address address, MutableBytes bytes) const {
  auto entry = std::ranges::upper_bound(entries_, address, {}, &Entry::address);
  if (entry != entries_.begin()) --entry;
  for (; entry != entries_.end() && entry->address < address + bytes.size(); ++entry) {
    const Address begin = std::max(address, entry->address);
    const Address end = std::min(address + bytes.size(), entry->address + entry->bytes.size());
    if (begin < end) {
      std::memcpy(&bytes[begin - address], &entry->bytes[begin - entry->address], end - begin);
    }
  }
}

}  // namespace slab
