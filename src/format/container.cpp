#include "format/container.hpp"

#include <algorithm>

#include "format/checksum.hpp"

namespace slab {

Container::Container(std::unique_ptr<ByteSource> source, const Limits& limits)
    : source_(std::move(source)), limits_(limits), superblock_(read_superblock(*source_)) {
  const std::uint64_t nbytes = source_->size();
  if (nbytes < superblock_.file_nbytes) {
    fail(Cause::truncated, "the file is truncated: expected {} bytes, found {}",
         superblock_.file_nbytes, nbytes);
  }
  end_ = nbytes - superblock_.offset;
}

void Container::reject_range(Address address, std::uint64_t nbytes, const char* what) const {
  if (address == kNoAddress) fail(Cause::corrupt, "{}: its address is undefined", what);
  fail(Cause::corrupt, "{} at address {}: its {} bytes reach past the end of the file at {}", what,
       address, nbytes, end_);
}

Block Container::fetch(Address address, std::uint64_t nbytes, const char* what,
                       const Verify* verify) const {
  check_range(address, nbytes, what);
  const CacheKey key{address, 2 * nbytes + (verify != nullptr ? 1 : 0)};
  if (auto cached = cache_.find(key)) {
    const Bytes bytes = cached->bytes();
    return {std::move(cached), bytes, address, what, widths()};
  }
  const auto buffer = std::make_shared<Buffer>(nbytes);
  read(address, buffer->bytes());
  Block block{buffer, buffer->bytes(), address, what, widths()};
  if (verify != nullptr) (*verify)(block);
  cache_.insert(key, buffer, nbytes);
  return block;
}

Block Container::block(Address address, std::uint64_t nbytes, const char* what) const {
  return fetch(address, nbytes, what, nullptr);
}

Block Container::block(Address address, std::uint64_t nbytes, const char* what,
                       Verify verify) const {
  return fetch(address, nbytes, what, &verify);
}

Block Container::checksummed_block(Address address, std::uint64_t nbytes, const char* what) const {
  return block(address, nbytes, what, [](const Block& read) { verify_trailing_checksum(read); });
}

Block Container::block_up_to(Address address, std::uint64_t nbytes, const char* what) const {
  check_range(address, 1, what);
  return block(address, std::min(nbytes, end_ - address), what);
}

}  // namespace slab
