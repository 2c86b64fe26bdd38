// README_CHUNK_FORMAT.rst in Blosc/c-blosc defines a buffer. A header is followed by the offset of
// each block. A block is shuffled by itself, and stored as one stream, or as one for each byte of
// an item. Each stream lies behind its size, and all numbers are little-endian.

#include "codec/blosc_jobs.hpp"

#include <algorithm>
#include <array>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "codec/blosc_settings.hpp"
#include "codec/known_filters.hpp"

namespace slab {
namespace {

constexpr std::uint32_t kBloscLz4 = 1;
constexpr std::uint32_t kBloscLz4Hc = 2;

class BloscCutter {
 public:
  BloscCutter(const ChunkInTransit& chunk, std::vector<Lz4Job>& jobs)
      : chunk_(chunk), stored_(chunk.stored), jobs_(jobs), first_job_(jobs.size()) {
    const std::size_t claimed_nbytes = number_at(12);
    if (claimed_nbytes < kHeaderNbytes || claimed_nbytes > stored_.size()) fail_damaged_stream();
    stored_ = stored_.first(claimed_nbytes);
    flags_ = stored_[2];
    item_nbytes_ = stored_[3];
    block_nbytes_ = number_at(8);
    if (number_at(4) != chunk.out.size()) {
      fail(Cause::corrupt, "expected {} bytes after decoding, found {}", chunk.out.size(),
           number_at(4));
    }
    const bool is_usual = stored_[0] == 2 && stored_[1] == 1 && flags_ >> 5 == kLz4Format &&
                          (flags_ & (kIsCopy | kReserved)) == 0 && item_nbytes_ > 0 &&
                          block_nbytes_ > 0 && block_nbytes_ <= chunk.out.size() &&
                          block_nbytes_ % item_nbytes_ == 0;
    if (!is_usual) leave_to_host();
  }

  void add_blocks() {
    const std::size_t nbytes = chunk_.out.size();
    const bool is_split = (flags_ & kIsNotSplit) == 0 && item_nbytes_ <= kMostStreams &&
                          block_nbytes_ / item_nbytes_ >= kLeastSplitNbytes;
    for (std::size_t done = 0, block = 0; done < nbytes; done += block_nbytes_, ++block) {
      const std::size_t own_nbytes = std::min(block_nbytes_, nbytes - done);
      const std::size_t streams = is_split && own_nbytes == block_nbytes_ ? item_nbytes_ : 1;
      const std::size_t stream_nbytes = own_nbytes / streams;
      std::size_t position = number_at(kHeaderNbytes + 4 * block);
      for (std::size_t k = 0; k < streams; ++k) {
        const Bytes in = bytes_at(position, 4 + number_at(position));
        add_stream(in, chunk_.out.subspan(done + k * stream_nbytes, stream_nbytes));
        position += in.size();
      }
    }
  }

  // Blosc shuffles the bits only of a block whose items are a multiple of 8.
  [[nodiscard]] std::optional<BlockPlanes> planes(std::size_t element_nbytes) const {
    const bool are_bytes = (flags_ & kShufflesBytes) != 0 && item_nbytes_ > 1;
    if (!are_bytes && (flags_ & kShufflesBits) == 0) return std::nullopt;
    if (item_nbytes_ != element_nbytes) leave_to_host();
    const auto block_size = static_cast<std::uint32_t>(block_nbytes_ / item_nbytes_);
    const auto count = static_cast<std::uint32_t>(chunk_.out.size() / item_nbytes_);
    const std::uint32_t rest = count % block_size;
    BlockPlanes planes{static_cast<std::uint32_t>(item_nbytes_), block_size, count, are_bytes};
    if (are_bytes) return planes;
    if (block_size % 8 != 0) {
      if (rest != 0 && rest % 8 == 0) leave_to_host();
      return std::nullopt;
    }
    if (rest % 8 != 0) planes.shuffled_count -= rest;
    return planes;
  }

 private:
  static constexpr std::size_t kHeaderNbytes = 16;
  static constexpr unsigned kShufflesBytes = 0x1;
  static constexpr unsigned kIsCopy = 0x2;
  static constexpr unsigned kShufflesBits = 0x4;
  static constexpr unsigned kReserved = 0x8;
  static constexpr unsigned kIsNotSplit = 0x10;
  static constexpr unsigned kLz4Format = 1;
  static constexpr std::size_t kMostStreams = 16;
  static constexpr std::size_t kLeastSplitNbytes = 128;

  [[noreturn]] static void leave_to_host() {
    fail(Cause::unsupported, "only the host decodes such a chunk");
  }

  [[nodiscard]] Bytes bytes_at(std::size_t position, std::size_t nbytes) const {
    if (position > stored_.size() || nbytes > stored_.size() - position) fail_damaged_stream();
    return stored_.subspan(position, nbytes);
  }

  [[nodiscard]] std::size_t number_at(std::size_t position) const {
    return load<std::uint32_t>(bytes_at(position, 4).data());
  }

  // Short streams share a job if they follow each other, as they do unless several threads wrote.
  void add_stream(Bytes in, MutableBytes out) {
    const Byte* const from = chunk_.in + (in.data() - stored_.data());
    const auto in_nbytes = static_cast<std::uint32_t>(in.size());
    const auto out_nbytes = static_cast<std::uint32_t>(out.size());
    if (jobs_.size() > first_job_) {
      Lz4Job& last = jobs_.back();
      if (last.in + last.in_nbytes == from && last.block_nbytes == out_nbytes &&
          last.out_nbytes < least_lz4_job_nbytes(chunk_.out.size())) {
        last.in_nbytes += in_nbytes;
        last.out_nbytes += out_nbytes;
        return;
      }
    }
    if (jobs_.size() - first_job_ == most_lz4_jobs(chunk_.out.size())) leave_to_host();
    jobs_.push_back({from, out.data(), in_nbytes, out_nbytes, out_nbytes, true, true});
  }

  const ChunkInTransit& chunk_;
  Bytes stored_;
  std::vector<Lz4Job>& jobs_;
  std::size_t first_job_;
  unsigned flags_ = 0;
  std::size_t item_nbytes_ = 0;
  std::size_t block_nbytes_ = 0;
};

}  // namespace

bool is_blosc_lz4(const Filter& filter, std::size_t element_nbytes) {
  if (filter.id != kBloscId) return false;
  const BloscSettings settings(filter);
  const bool is_shuffled =
      settings.shuffle > 1 || (settings.shuffle == 1 && settings.item_nbytes > 1);
  return (settings.compressor == kBloscLz4 || settings.compressor == kBloscLz4Hc) &&
         settings.level > 0 && (!is_shuffled || settings.item_nbytes == element_nbytes);
}

// c-blosc 1.21 chooses these sizes.
std::size_t expected_blosc_stream_nbytes(const Filter& filter) {
  constexpr std::array<std::size_t, 7> kKiBByLevel{8, 16, 32, 64, 128, 128, 256};
  const BloscSettings settings(filter);
  const std::size_t nbytes = kKiBByLevel[std::min<std::size_t>(settings.level, 6)] * kKiB;
  return settings.compressor == kBloscLz4Hc ? std::min(2 * nbytes, 256 * kKiB) : nbytes;
}

std::optional<BlockPlanes> add_blosc_jobs(const ChunkInTransit& chunk, std::size_t element_nbytes,
                                          std::vector<Lz4Job>& jobs) {
  BloscCutter cutter(chunk, jobs);
  const std::optional<BlockPlanes> planes = cutter.planes(element_nbytes);
  cutter.add_blocks();
  return planes;
}

}  // namespace slab
