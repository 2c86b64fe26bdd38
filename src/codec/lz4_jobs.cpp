#include "codec/lz4_jobs.hpp"

#include "base/arithmetic.hpp"
#include "codec/bitshuffle.hpp"
#include "codec/framing.hpp"
#include "codec/known_filters.hpp"

namespace slab {
namespace {

class JobCutter {
 public:
  JobCutter(const ChunkInTransit& chunk, std::vector<Lz4Job>& jobs)
      : chunk_(chunk), frames_(chunk.stored), jobs_(jobs) {
    if (frames_.decoded_nbytes() != chunk.out.size()) {
      fail(Cause::corrupt, "expected {} bytes after decoding, found {}", chunk.out.size(),
           frames_.decoded_nbytes());
    }
  }

  [[nodiscard]] std::size_t claimed_block_nbytes() const { return frames_.block_nbytes(); }

  // Adds the jobs for the first `nbytes` of the decoded chunk.
  void add_blocks(std::size_t nbytes, std::size_t block_nbytes, bool has_stored_blocks) {
    const std::size_t job_nbytes = round_up(
        std::max(kMinLz4JobNbytes, ceil_div(nbytes, kMaxLz4JobsPerChunk - 1)), block_nbytes);
    for (std::size_t done = 0; done < nbytes; done += job_nbytes) {
      const MutableBytes out = chunk_.out.subspan(done, std::min(job_nbytes, nbytes - done));
      const Byte* const start = position();
      for (std::size_t at = 0; at < out.size(); at += block_nbytes) frames_.next_block();
      add({start, position()}, out, std::min(block_nbytes, out.size()), has_stored_blocks);
    }
  }

  void add_unframed_tail(std::size_t nbytes) {
    if (nbytes > 0) add(frames_.take(nbytes), chunk_.out.last(nbytes), 0, false);
  }

 private:
  const Byte* position() { return frames_.take(0).data(); }

  void add(Bytes in, MutableBytes out, std::size_t block_nbytes, bool has_stored_blocks) {
    jobs_.push_back({chunk_.in + (in.data() - chunk_.stored.data()), out.data(),
                     static_cast<std::uint32_t>(in.size()), static_cast<std::uint32_t>(out.size()),
                     static_cast<std::uint32_t>(block_nbytes), has_stored_blocks});
  }

  const ChunkInTransit& chunk_;
  FrameReader frames_;
  std::vector<Lz4Job>& jobs_;
};

}  // namespace

void add_lz4_jobs(const ChunkInTransit& chunk, std::vector<Lz4Job>& jobs) {
  JobCutter cutter(chunk, jobs);
  if (cutter.claimed_block_nbytes() == 0) fail(Cause::corrupt, "the block size is 0");
  cutter.add_blocks(chunk.out.size(), cutter.claimed_block_nbytes(), true);
}

BitPlanes add_bitshuffle_jobs(const ChunkInTransit& chunk, std::size_t element_nbytes,
                              std::vector<Lz4Job>& jobs) {
  JobCutter cutter(chunk, jobs);
  const std::size_t block_size = bitshuffle_block_size(
      cutter.claimed_block_nbytes() / element_nbytes, element_nbytes, chunk.out.size());
  const std::size_t shuffled_count = chunk.out.size() / element_nbytes / 8 * 8;
  cutter.add_blocks(shuffled_count * element_nbytes, block_size * element_nbytes, false);
  cutter.add_unframed_tail(chunk.out.size() - shuffled_count * element_nbytes);
  return {static_cast<std::uint32_t>(element_nbytes), static_cast<std::uint32_t>(block_size),
          static_cast<std::uint32_t>(shuffled_count)};
}

std::size_t expected_lz4_jobs(const Filter& filter, std::size_t chunk_nbytes) {
  // Bitshuffle's blocks are small. LZ4's first parameter is their size, or 0 for the whole chunk.
  const std::size_t given = filter.id == kLz4Id ? filter.parameter_or(0, 0) : kMinLz4JobNbytes;
  const std::size_t block_nbytes = given != 0 ? given : chunk_nbytes;
  return std::min(ceil_div(chunk_nbytes, std::max(block_nbytes, kMinLz4JobNbytes)),
                  kMaxLz4JobsPerChunk);
}

}  // namespace slab
