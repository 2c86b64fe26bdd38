// A round trip costs as much as some megabytes. So a small read, as of metadata, fetches the blocks
// around it into a cache, and many ranges are joined and asked for at once.

#include "io/http/remote_file.hpp"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <set>

#include "base/cache.hpp"
#include "base/thread_pool.hpp"
#include "io/coalesce.hpp"
#include "io/http/libcurl.hpp"
#include "io/http/range_fetch.hpp"

namespace slab {
namespace {

constexpr std::uint64_t kRemoteBlockNbytes = 32 * kKiB;
constexpr std::uint64_t kRemoteHeadNbytes = HttpReply::kLeastRoomNbytes;

// A larger read is of data, which would only push metadata out of the cache.
constexpr std::uint64_t kMostCachedReadNbytes = 256 * kKiB;

// What follows a structure often belongs to it.
constexpr std::uint64_t kLookAheadNbytes = 8 * kKiB;
constexpr std::uint64_t kMostReadAheadBlocks = 128;

// All remote files share this. It is apart from the other caches, whose misses cost far less.
constinit const CacheBudget remote_block_budget(64 * kMiB, nullptr);

// Lets one thread fetch a block, while others that want it wait.
class BlockClaims {
 public:
  // Claims the blocks from `first` on that nobody has, up to `end`, and returns their end. If
  // another thread has the first, it waits for a while and returns `first`.
  std::uint64_t claim(std::uint64_t first, std::uint64_t end) {
    std::unique_lock lock(mutex_);
    const auto taken = claimed_.lower_bound(first);
    if (taken != claimed_.end()) end = std::min(end, *taken);
    if (end == first) released_.wait_for(lock, kInterruptionInterval);
    for (std::uint64_t block = first; block < end; ++block) claimed_.insert(block);
    return end;
  }

  void release(std::uint64_t first, std::uint64_t end) {
    const std::scoped_lock lock(mutex_);
    claimed_.erase(claimed_.lower_bound(first), claimed_.lower_bound(end));
    released_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable released_;
  std::set<std::uint64_t> claimed_;
};

class RemoteFile final : public ByteSource {
 public:
  RemoteFile(const std::string& url, std::shared_ptr<const StorageOptions> options)
      : object_(url, std::move(options)) {
    keep_blocks(0, fetch_head(object_, kRemoteHeadNbytes).bytes());
    id_ = object_.id();
  }

  [[nodiscard]] FileId id() const override { return id_; }
  [[nodiscard]] std::uint64_t size() const override { return object_.size(); }
  [[nodiscard]] Traffic traffic() const override { return object_.traffic(); }

  [[nodiscard]] SourceProfile profile() const override {
    return {.max_gap_nbytes = 64 * kKiB,
            .max_joined_nbytes = 1 * kMiB,
            .max_serial_requests = 1,
            .max_request_nbytes = kMostRequestNbytes};
  }

  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const override {
    out = out.first(std::min(out.size(), size() - std::min(size(), offset)));
    if (out.size() > kMostCachedReadNbytes) {
      fetch_into(offset, out);
      return out.size();
    }
    const std::uint64_t end_block =
        ceil_div(offset + out.size() + kLookAheadNbytes, kRemoteBlockNbytes);
    for (MutableBytes rest = out; !rest.empty();) {
      const auto block = block_at(offset / kRemoteBlockNbytes, end_block);
      const Bytes held = block->bytes().subspan(offset % kRemoteBlockNbytes);
      const std::size_t nbytes = std::min(held.size(), rest.size());
      std::ranges::copy(held.first(nbytes), rest.begin());
      offset += nbytes;
      rest = rest.subspan(nbytes);
    }
    return out.size();
  }

  void read_many(std::span<const ByteRange> ranges, OnReady on_ready) const override {
    std::vector<Wanted> wanted;
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      const ByteRange range = ranges[i];
      if (ranges.size() == 1 || range.empty() || range.end > size() || is_cached(range)) {
        on_ready(i, [&](MutableBytes out) { read(range.begin, out); });
      } else {
        wanted.push_back({{.bytes = range}, i});
      }
    }
    std::ranges::sort(wanted, {}, [](const Wanted& it) { return it.bytes.begin; });
    fetch_joined(wanted, on_ready);
  }

 private:
  struct Wanted : WantedRange {
    std::size_t number;
  };

  // A joined range that comes in several parts collects here.
  struct Assembly {
    Buffer bytes;
    std::uint64_t arrived_nbytes = 0;
  };

  void fetch_joined(std::span<const Wanted> wanted, OnReady on_ready) const {
    std::vector<ByteRange> joined;
    std::vector<std::span<const Wanted>> served;
    coalesce<Wanted>(wanted, profile(), [&](ByteRange range, std::span<const Wanted> its_own) {
      joined.push_back(range);
      served.push_back(its_own);
    });
    const auto hand_out = [&](std::size_t k, Bytes whole) {
      for (const Wanted& it : served[k]) {
        on_ready(it.number, [&](MutableBytes out) {
          std::ranges::copy(whole.subspan(it.bytes.begin - joined[k].begin, out.size()),
                            out.begin());
        });
      }
    };
    std::map<std::size_t, Assembly> assemblies;
    fetch_ranges(object_, joined, [&](std::size_t k, std::uint64_t offset, Bytes part) {
      if (part.size() == joined[k].size()) return hand_out(k, part);
      Assembly& assembly = assemblies[k];
      if (assembly.arrived_nbytes == 0) assembly.bytes.reset(joined[k].size());
      std::ranges::copy(part, assembly.bytes.data() + (offset - joined[k].begin));
      assembly.arrived_nbytes += part.size();
      if (assembly.arrived_nbytes < joined[k].size()) return;
      hand_out(k, assembly.bytes.bytes());
      assemblies.erase(k);
    });
  }

  void fetch_into(std::uint64_t offset, MutableBytes out) const {
    const ByteRange range{offset, offset + out.size()};
    fetch_ranges(object_, {&range, 1}, [&](std::size_t /*i*/, std::uint64_t at, Bytes part) {
      std::ranges::copy(part, out.subspan(at - offset).begin());
    });
  }

  [[nodiscard]] bool has_block(std::uint64_t number) const {
    return blocks_.find({number}) != nullptr;
  }

  [[nodiscard]] bool is_cached(ByteRange range) const {
    bool has_all = range.size() <= kMostCachedReadNbytes;
    for (std::uint64_t block = range.begin / kRemoteBlockNbytes;
         has_all && block * kRemoteBlockNbytes < range.end; ++block) {
      has_all = has_block(block);
    }
    return has_all;
  }

  // Returns the end of the missing blocks to fetch with a missing one. Reads that go through the
  // file in order fetch as many again as they have behind them.
  [[nodiscard]] std::uint64_t end_of_fetch(std::uint64_t first, std::uint64_t wanted_end) const {
    std::uint64_t behind = 0;
    while (behind < std::min(first, kMostReadAheadBlocks) && has_block(first - behind - 1))
      ++behind;
    const std::uint64_t limit =
        std::min(std::max(wanted_end, first + behind), ceil_div(size(), kRemoteBlockNbytes));
    std::uint64_t end = first + 1;
    while (end < limit && !has_block(end)) ++end;
    return end;
  }

  [[nodiscard]] std::shared_ptr<const Buffer> block_at(std::uint64_t number,
                                                       std::uint64_t wanted_end) const {
    BlockClaims& claims = claims_.get();
    for (;; poll_interruption()) {
      if (auto cached = blocks_.find({number})) return cached;
      const std::uint64_t end = claims.claim(number, end_of_fetch(number, wanted_end));
      if (end == number) continue;
      const auto release = [&](BlockClaims* held) { held->release(number, end); };
      const std::unique_ptr<BlockClaims, decltype(release)> claimed(&claims, release);
      if (auto cached = blocks_.find({number})) return cached;
      const std::uint64_t offset = number * kRemoteBlockNbytes;
      Buffer fetched(std::min(end * kRemoteBlockNbytes, size()) - offset);
      fetch_into(offset, fetched.bytes());
      return keep_blocks(number, fetched.bytes());
    }
  }

  // Caches the whole blocks among the bytes, and returns the first.
  std::shared_ptr<const Buffer> keep_blocks(std::uint64_t number,
                                            Bytes bytes) const {  // NOLINT(modernize-use-nodiscard)
    std::shared_ptr<const Buffer> first;
    for (; !bytes.empty(); ++number) {
      const std::size_t nbytes = std::min(kRemoteBlockNbytes, size() - number * kRemoteBlockNbytes);
      if (bytes.size() < nbytes) break;
      const auto block = std::make_shared<Buffer>(nbytes);
      std::ranges::copy(bytes.first(nbytes), block->data());
      blocks_.insert({number}, block, nbytes);
      if (first == nullptr) first = block;
      bytes = bytes.subspan(nbytes);
    }
    return first;
  }

  mutable RemoteObject object_;
  FileId id_;
  Cache<Buffer> blocks_{share_global(remote_block_budget)};
  PerProcess<BlockClaims> claims_;
};

}  // namespace

std::unique_ptr<ByteSource> open_remote_file(const std::string& url,
                                             std::shared_ptr<const StorageOptions> options) {
  require_libcurl();
  if (options == nullptr) options = std::make_shared<StorageOptions>();
  return std::make_unique<RemoteFile>(url, std::move(options));
}

}  // namespace slab
