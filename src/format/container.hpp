#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "base/arithmetic.hpp"
#include "base/cache.hpp"
#include "base/cache_set.hpp"
#include "base/function_ref.hpp"
#include "format/cache_image.hpp"
#include "format/superblock.hpp"

namespace slab {

// These bound what a file can make us do. They lie above what real files need.
struct Limits {
  std::uint64_t chunk_nbytes = 4096 * kMiB;  // A filtered chunk is decoded whole.
  std::uint64_t attribute_nbytes = 1024 * kMiB;
  std::uint64_t expansion_nbytes = 1024 * kMiB;  // Strings and lists may exceed the file by this.
  int nesting = 64;                              // Types may lie this deep within types.
};

// A RunVisitor gets each run of bytes that a structure occupies.
using RunVisitor = FunctionRef<void(Address address, std::uint64_t nbytes)>;

struct BlockRange {
  Address address;
  std::uint64_t nbytes;
};

enum class Checksum : std::uint8_t { none, trailing };

// A Container is an HDF5 file as an address space, from which the parsers get their bytes. No size
// that the file states is allocated before it has been checked against the file's own size. It is
// safe for many threads.
class Container {
 public:
  using Verify = FunctionRef<void(const Block&)>;

  // Fails unless the source is an HDF5 file of at least the length that it claims.
  Container(std::shared_ptr<const ByteSource> source, const Limits& limits);

  [[nodiscard]] const Superblock& superblock() const { return superblock_; }
  [[nodiscard]] Widths widths() const { return superblock_.widths; }
  [[nodiscard]] const Limits& limits() const { return limits_; }

  [[nodiscard]] const ByteSource& source() const { return *source_; }
  [[nodiscard]] const std::shared_ptr<const ByteSource>& shared_source() const { return source_; }

  // A file is live while a SWMR writer has it. Then it grows, and its metadata is not cached.
  [[nodiscard]] bool is_live() const { return is_live_.load(std::memory_order_relaxed); }

  // Forgets what was read, for a file that has changed.
  void refresh() const;

  // Returns the address just past the file's last byte.
  [[nodiscard]] Address end() const { return end_.load(std::memory_order_relaxed); }

  // Fails as "corrupt" unless the range lies in the file.
  void check_range(Address address, std::uint64_t nbytes, const char* what) const {
    if (!holds(address, nbytes)) check_range_again(address, nbytes, what);
  }

  // Reads raw data, which is not cached here.
  void read(Address address, MutableBytes out) const {
    source_->read(superblock_.offset + address, out);
  }

  // Reads metadata, through a small cache or the source's own. `what` names the structure in
  // errors, and must be a literal. `verify` sees the block when it comes from the file, so it is no
  // guard for memory accesses: a damaged file can lead here with the same address and another
  // check.
  [[nodiscard]] Block block(Address address, std::uint64_t nbytes, const char* what) const;
  [[nodiscard]] Block block(Address address, std::uint64_t nbytes, const char* what,
                            Verify verify) const;

  // Reads a structure whose last four bytes, within `nbytes`, are its checksum.
  [[nodiscard]] Block checksummed_block(Address address, std::uint64_t nbytes,
                                        const char* what) const;

  // Reads `nbytes`, or what is left of the file, for a structure of unknown length.
  [[nodiscard]] Block block_up_to(Address address, std::uint64_t nbytes, const char* what) const;
  [[nodiscard]] BlockRange range_up_to(Address address, std::uint64_t nbytes,
                                       const char* what) const;

  // Asks the source at once for all the blocks that are not cached. Calls visit(i, get) for each of
  // `wanted`, in any order; get() returns the block, or fails as block() would.
  using BlockVisitor = FunctionRef<void(std::size_t i, FunctionRef<Block()> get)>;
  void for_each_block(std::span<const BlockRange> wanted, const char* what, Checksum checksum,
                      BlockVisitor visit) const;

  // Returns the T that parse() makes of the structure at `address`, as a shared pointer. It is kept
  // for later calls, unless the file is live or its kept_nbytes() says 0, as a cheap one should.
  template <class T, class Parse>
  [[nodiscard]] std::shared_ptr<const T> parsed(Address address, const Parse& parse) const {
    if (is_live()) return parse();
    const auto& cache = parsed_.get<Cache<T>>();
    if (auto known = cache.find({address})) return known;
    std::shared_ptr<const T> fresh = parse();
    if (const std::size_t nbytes = fresh->kept_nbytes()) cache.insert({address}, fresh, nbytes);
    return fresh;
  }

 private:
  [[nodiscard]] bool holds(Address address, std::uint64_t nbytes) const {
    const Address limit = end();
    return address <= limit && nbytes <= limit - address;
  }
  void measure() const;
  void check_range_again(Address address, std::uint64_t nbytes, const char* what) const;
  [[nodiscard]] Block fetch(Address address, std::uint64_t nbytes, const char* what,
                            const Verify* verify) const;
  [[nodiscard]] Block fill_block(BlockRange range, const char* what, const Verify* verify,
                                 RangeFiller fill) const;
  [[nodiscard]] std::optional<Block> find_cached(BlockRange range, const char* what,
                                                 const Verify* verify) const;
  [[nodiscard]] Block add_to_cache(Block block, const Verify* verify) const;

  std::shared_ptr<const ByteSource> source_;
  Limits limits_;
  std::uint64_t most_kept_by_source_nbytes_;
  Superblock superblock_;
  mutable std::atomic<bool> is_live_;
  mutable std::atomic<Address> end_;
  // A long read passes each node of an index once, and must not push all else out.
  Cache<Buffer> cache_{share_global(process_cache_budget), 4 * kMiB};
  CacheSet parsed_;
  CacheImage image_;
};

// Counts the bytes that one walk over linked structures visits. Honest structures do not overlap,
// so a walk that visits more than the file holds has met a cycle.
class WalkBudget {
 public:
  explicit WalkBudget(const Container& file) : file_(file) {}

  void spend(const Block& block) { spend(block, block.bytes.size()); }
  void spend(const Block& block, std::uint64_t nbytes) {
    spent_ += nbytes;
    if (spent_ > file_.end()) block.reject("it is reached again and again: the file has a cycle");
  }

 private:
  const Container& file_;
  std::uint64_t spent_ = 0;
};

}  // namespace slab
