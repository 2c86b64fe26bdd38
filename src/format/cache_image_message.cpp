// A Container applies the cache image to all that it reads, but the image is found through an
// object header, which is read from that Container. So the parser stands apart from the image,
// above both.
//
// The format specification does not describe this message (see cache_image.hpp).

#include <algorithm>

#include "format/cache_image.hpp"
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
    cursor.skip(8);  // These are its kind, its age and its dependants.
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

}  // namespace slab
