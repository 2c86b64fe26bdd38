#include "format/container.hpp"

#include <algorithm>
#include <vector>

#include "format/checksum.hpp"
#include "format/retry.hpp"

namespace slab {
namespace {

CacheKey key_of_block(BlockRange range, bool is_verified) {
  return {range.address, 2 * range.nbytes + (is_verified ? 1 : 0)};
}

}  // namespace

Container::Container(std::shared_ptr<const ByteSource> source, const Limits& limits)
    : source_(std::move(source)),
      limits_(limits),
      most_kept_by_source_nbytes_(source_->profile().max_kept_nbytes),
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
  parsed_.clear();
  measure();
}

void Container::check_range_again(Address address, std::uint64_t nbytes, const char* what) const {
  if (address == kNoAddress) fail(Cause::corrupt, "{}: its address is undefined", what);
  if (is_live()) measure();
  if (holds(address, nbytes)) return;
  fail(Cause::corrupt, "{} at address {}: its {} bytes reach past the end of the file at {}", what,
       address, nbytes, end());
}

Block Container::fill_block(BlockRange range, const char* what, const Verify* verify,
                            RangeFiller fill) const {
  const auto buffer = std::make_shared<Buffer>(range.nbytes);
  fill(buffer->bytes());
  image_.apply(range.address, buffer->bytes());
  Block block{buffer, buffer->bytes(), range.address, what, widths()};
  if (verify != nullptr) (*verify)(block);
  return block;
}

std::optional<Block> Container::find_cached(BlockRange range, const char* what,
                                            const Verify* verify) const {
  auto cached = cache_.find(key_of_block(range, verify != nullptr));
  if (cached == nullptr) return std::nullopt;
  const Bytes bytes = cached->bytes();
  return Block{std::move(cached), bytes, range.address, what, widths()};
}

Block Container::add_to_cache(Block block, const Verify* verify) const {
  const BlockRange range{block.address, block.bytes.size()};
  cache_.insert(key_of_block(range, verify != nullptr), block.owner, range.nbytes);
  return block;
}

Block Container::fetch(Address address, std::uint64_t nbytes, const char* what,
                       const Verify* verify) const {
  const auto from_file = [&] {
    check_range(address, nbytes, what);
    return fill_block({address, nbytes}, what, verify,
                      [&](MutableBytes out) { read(address, out); });
  };
  if (is_live()) return retry_torn_read(kLivePatience, from_file);
  if (verify == nullptr && nbytes <= most_kept_by_source_nbytes_) return from_file();

  check_range(address, nbytes, what);
  if (auto cached = find_cached({address, nbytes}, what, verify)) return *std::move(cached);
  return add_to_cache(from_file(), verify);
}

void Container::for_each_block(std::span<const BlockRange> wanted, const char* what,
                               Checksum checksum, BlockVisitor visit) const {
  const auto verify_checksum = [](const Block& read) { verify_trailing_checksum(read); };
  const Verify by_checksum = verify_checksum;
  const Verify* const verify = checksum == Checksum::trailing ? &by_checksum : nullptr;
  std::vector<ByteRange> missing;
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const BlockRange range = wanted[i];
    if (is_live() || !holds(range.address, range.nbytes)) {  // fetch() retries, or gives the error.
      visit(i, [&] { return fetch(range.address, range.nbytes, what, verify); });
    } else if (const auto cached = find_cached(range, what, verify)) {
      visit(i, [&block = *cached] { return block; });
    } else {
      const std::uint64_t begin = superblock_.offset + range.address;
      missing.push_back({begin, begin + range.nbytes});
      positions.push_back(i);
    }
  }
  source_->read_many(missing, [&](std::size_t k, RangeFiller fill) {
    const std::size_t i = positions[k];
    visit(i, [&] { return add_to_cache(fill_block(wanted[i], what, verify, fill), verify); });
  });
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

BlockRange Container::range_up_to(Address address, std::uint64_t nbytes, const char* what) const {
  if (is_live()) measure();
  check_range(address, 1, what);
  return {address, std::min(nbytes, end() - address)};
}

Block Container::block_up_to(Address address, std::uint64_t nbytes, const char* what) const {
  return block(address, range_up_to(address, nbytes, what).nbytes, what);
}

}  // namespace slab
