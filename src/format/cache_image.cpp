#include "format/cache_image.hpp"

#include <algorithm>

#include "format/object_header.hpp"

namespace slab {

CacheImage::CacheImage(const Container& file) {
  if (file.superblock().extension == kNoAddress) return;
  const auto message =
      ObjectHeader(file, file.superblock().extension).find(MessageType::cache_image);
  if (!message) return;
  Cursor place(*message);
  place.expect_version(0, 0);
  const Address address = place.address();
  if (address == kNoAddress) return;
  image_ = file.checksummed_block(address, place.length(), "metadata cache image");

  Cursor cursor(image_);
  cursor.expect_signature("MDCI");
  cursor.expect_version(0, 0);
  cursor.skip(1 + file.widths().length);
  for (std::uint32_t left = cursor.u32(); left > 0; --left) {
    cursor.skip(8);  // Its kind, its age and its dependants.
    const std::size_t parents = cursor.u16();
    cursor.skip(4);
    const Address entry = cursor.address();
    const std::uint64_t nbytes = cursor.length();
    cursor.skip(parents * file.widths().address);
    file.check_range(entry, nbytes, "an entry of the metadata cache image");
    entries_.push_back({entry, cursor.bytes(nbytes)});
  }
  std::ranges::sort(entries_, {}, &Entry::address);
}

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
