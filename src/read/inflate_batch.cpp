#include "read/inflate_batch.hpp"

#include <algorithm>

#include "base/pages.hpp"

namespace slab {
namespace {

// With fewer chunks, libdeflate is as fast on some data.
constexpr std::size_t kLeastChunksInBatch = 3;

// A shorter stream is mostly header and end, which gain nothing.
constexpr std::uint64_t kLeastBatchedNbytes = 512;

// A chunk that expands more than this is mostly long runs, which wait for memory alone.
constexpr std::uint64_t kMostBatchedExpansion = 32;

// Returns what a batch takes besides the stored bytes.
std::uint64_t fixed_batch_nbytes(const DatasetPlan& plan) {
  return InflateBatch::kMaxChunks * plan.dataset().header().chunk_nbytes +
         InterleavedInflater::kNbytes;
}

}  // namespace

bool InflateBatch::suits(const DatasetPlan& plan, std::uint64_t nbytes) {
  const DatasetHeader& header = plan.dataset().header();
  if (!plan.is_filtered() || plan.element_count() == 0 ||
      std::cmp_less(plan.pieces().piece_bound(), kLeastChunksInBatch) ||
      header.chunk_nbytes <= kLeastBatchedNbytes || header.chunk_nbytes > nbytes / kMaxChunks ||
      fixed_batch_nbytes(plan) + header.chunk_nbytes > nbytes) {
    return false;
  }
  const std::optional<CompressedForm> form = header.pipeline.compressed_form(0);
  return form && form->method == CompressedForm::Method::deflate && !form->has_fletcher32 &&
         InterleavedInflater::is_available();
}

void InflateBatch::begin(const DatasetPlan& plan, std::uint64_t nbytes) {
  clear();
  const DatasetHeader& header = plan.dataset().header();
  const std::size_t chunk_nbytes = suits(plan, nbytes) ? header.chunk_nbytes : 0;
  // The sources of a virtual dataset are mostly alike, and can use the same memory.
  if (chunk_nbytes != chunk_nbytes_) {
    stored_ = Buffer();
    chunks_ = {};
    inflater_.reset();
    chunk_nbytes_ = chunk_nbytes;
  }
  if (!is_in_use()) return;
  arrangement_ = header.pipeline.compressed_form(0).value().arrangement;
  feeds_cache_ = plan.uses_cache();
  stored_capacity_ = std::min(nbytes - fixed_batch_nbytes(plan), kMaxChunks * chunk_nbytes);
}

bool InflateBatch::takes(std::uint64_t stored_nbytes, std::uint32_t skipped_filters) const {
  return skipped_filters == 0 && stored_nbytes < chunk_nbytes_ &&
         stored_nbytes >= std::max(kLeastBatchedNbytes, chunk_nbytes_ / kMostBatchedExpansion);
}

void InflateBatch::add(std::size_t tag, Bytes stored) {
  if (count_ == 0) stored_.reset(stored_capacity_);
  const MutableBytes copy = stored_.bytes().subspan(stored_nbytes_, stored.size());
  std::ranges::copy(stored, copy.begin());
  stored_nbytes_ += stored.size();
  chunks_[count_].tag = tag;
  chunks_[count_++].stored = copy;
}

MutableBytes InflateBatch::room_to_decode(std::size_t i) {
  std::shared_ptr<CachedChunk>& decoded = chunks_[i].decoded;
  if (decoded == nullptr) {
    decoded = std::make_shared<CachedChunk>();
    with_pages_present(decoded->buffer.reset(chunk_nbytes_));
  }
  decoded->arrangement = arrangement_;
  return decoded->buffer.bytes();
}

void InflateBatch::flush(FunctionRef<void(const Chunk&)> take) {
  const std::size_t count = std::min(count_, kMaxChunks);  // GCC cannot tell that it is no more.
  clear();
  std::array<InflateTask, kMaxChunks> tasks;
  if (count >= kLeastChunksInBatch) {
    for (std::size_t i = 0; i < count; ++i) tasks[i] = {chunks_[i].stored, room_to_decode(i)};
    if (!inflater_) inflater_.emplace();
    inflater_->run(std::span(tasks).first(count));
  }
  for (std::size_t i = 0; i < count; ++i) {
    Chunk& chunk = chunks_[i];
    const std::shared_ptr<CachedChunk> decoded =
        feeds_cache_ ? std::exchange(chunk.decoded, nullptr) : chunk.decoded;
    take({chunk.tag, chunk.stored, tasks[i].is_sound ? decoded : nullptr});
  }
}

}  // namespace slab
