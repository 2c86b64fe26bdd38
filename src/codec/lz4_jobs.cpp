#include "codec/lz4_jobs.hpp"

#include "base/arithmetic.hpp"
#include "codec/bitshuffle.hpp"
#include "codec/blosc_jobs.hpp"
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
    const std::size_t job_nbytes = round_up(least_lz4_job_nbytes(chunk_.out.size()), block_nbytes);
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

void add_framed_jobs(const ChunkInTransit& chunk, std::vector<Lz4Job>& jobs) {
  JobCutter cutter(chunk, jobs);
  if (cutter.claimed_block_nbytes() == 0) fail(Cause::corrupt, "the block size is 0");
  cutter.add_blocks(chunk.out.size(), cutter.claimed_block_nbytes(), true);
}

BlockPlanes add_bitshuffle_jobs(const ChunkInTransit& chunk, std::size_t element_nbytes,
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

}  // namespace

std::optional<BlockPlanes> add_lz4_jobs(std::uint16_t filter_id, const ChunkInTransit& chunk,
                                        std::size_t element_nbytes, std::vector<Lz4Job>& jobs) {
  if (filter_id == kBitshuffleId) return add_bitshuffle_jobs(chunk, element_nbytes, jobs);
  if (filter_id == kBloscId) return add_blosc_jobs(chunk, element_nbytes, jobs);
  add_framed_jobs(chunk, jobs);
  return std::nullopt;
}

std::size_t expected_lz4_jobs(const Filter& filter, std::size_t chunk_nbytes) {
  std::size_t block_nbytes = 1;  // Bitshuffle's blocks are small.
  if (filter.id == kBloscId) block_nbytes = expected_blosc_stream_nbytes(filter);
  if (filter.id == kLz4Id) {  // Its first parameter is the size of a block, or 0 for the chunk's.
    block_nbytes = filter.parameter_or(0, 0) != 0 ? filter.parameters[0] : chunk_nbytes;
  }
  return ceil_div(chunk_nbytes, std::max(block_nbytes, least_lz4_job_nbytes(chunk_nbytes)));
}

}  // namespace slab
