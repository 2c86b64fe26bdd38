#include "format/container.hpp"

#include <algorithm>

#include "format/checksum.hpp"
#include "format/retry.hpp"

namespace slab {

Container::Container(std::shared_ptr<const ByteSource> source, const Limits& limits)
    : source_(std::move(source)),
      limits_(limits),
      superblock_(read_superblock(*source_)),
      is_live_(superblock_.has_swmr_writer) {
  measure();
  const std::uint64_t nbytes = end() + superblock_.offset;
  if (nbytes < superblock_.file_nbytes && !is_live()) {
    fail(Cause::truncated, "the file is truncated: expected {} bytes, found {}",
         superblock_.file_nbytes, nbytes);
  }
  image_ = CacheImage(*this);
}

void Container::measure() const {
  const std::uint64_t nbytes = source_->size();
  end_.store(nbytes - std::min(nbytes, superblock_.offset), std::memory_order_relaxed);
}

void Container::refresh() const {
  is_live_ = read_superblock(*source_).has_swmr_writer;
  cache_.clear();
  measure();
}

void Container::check_range_again(Address address, std::uint64_t nbytes, const char* what) const {
  if (address == kNoAddress) fail(Cause::corrupt, "{}: its address is undefined", what);
  if (is_live()) measure();
  if (holds(address, nbytes)) return;
  fail(Cause::corrupt, "{} at address {}: its {} bytes reach past the end of the file at {}", what,
       address, nbytes, end());
}

Block Container::fetch(Address address, std::uint64_t nbytes, const char* what,
                       const Verify* verify) const {
  const auto from_file = [&] {
    check_range(address, nbytes, what);
    const auto buffer = std::make_shared<Buffer>(nbytes);
    read(address, buffer->bytes());
    image_.apply(address, buffer->bytes());
    Block block{buffer, buffer->bytes(), address, what, widths()};
    if (verify != nullptr) (*verify)(block);
    return block;
  };
  if (is_live()) return retry_torn_read(kLivePatience, from_file);

  check_range(address, nbytes, what);
  const CacheKey key{address, 2 * nbytes + (verify != nullptr ? 1 : 0)};
  if (auto cached = cache_.find(key)) {
    const Bytes bytes = cached->bytes();
    return {std::move(cached), bytes, address, what, widths()};
  }
  Block block = from_file();
  cache_.insert(key, block.owner, nbytes);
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
  if (is_live()) measure();
  check_range(address, 1, what);
  return block(address, std::min(nbytes, end() - address), what);
}

}  // namespace slab
