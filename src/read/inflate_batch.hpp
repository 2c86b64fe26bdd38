// A reader collects a few deflated chunks here, since inflating them together is faster.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "base/function_ref.hpp"
#include "codec/inflate/interleaved_inflater.hpp"
#include "read/chunk_cache.hpp"
#include "read/dataset_plan.hpp"

namespace slab {

// It serves one worker, and one plan at a time. It never fails for a damaged chunk: it hands that
// back for the pipeline to judge.
class InflateBatch {
 public:
  static constexpr std::size_t kMaxChunks = InterleavedInflater::kMaxTasks;

  struct Chunk {
    std::size_t tag = 0;
    Bytes stored;
    std::shared_ptr<CachedChunk> decoded;  // It is null if the chunk is still to be decoded.
  };

  // Returns whether batches help this plan, if each may take `nbytes` of memory.
  static bool suits(const DatasetPlan& plan, std::uint64_t nbytes);

  // Starts on a plan. If the arguments do not suit, the batch frees its memory and takes no chunks.
  void begin(const DatasetPlan& plan, std::uint64_t nbytes);

  [[nodiscard]] bool is_in_use() const { return chunk_nbytes_ != 0; }

  // Returns whether a chunk of this stored size and filter mask gains by a batch.
  [[nodiscard]] bool takes(std::uint64_t stored_nbytes, std::uint32_t skipped_filters) const;

  [[nodiscard]] bool has_room(std::uint64_t stored_nbytes) const {
    return count_ < kMaxChunks && stored_nbytes <= stored_capacity_ - stored_nbytes_;
  }

  // Copies the bytes. The batch must take them, and have room.
  void add(std::size_t tag, Bytes stored);

  // Shows each chunk to `take`, and empties the batch. If the plan uses the chunk cache, `take` may
  // keep the decoded chunk.
  void flush(FunctionRef<void(const Chunk&)> take);

  void clear() { count_ = stored_nbytes_ = 0; }

 private:
  MutableBytes room_to_decode(std::size_t i);

  std::size_t chunk_nbytes_ = 0;
  Arrangement arrangement_ = Arrangement::plain;
  bool feeds_cache_ = false;
  std::size_t stored_capacity_ = 0;
  std::size_t stored_nbytes_ = 0;
  std::size_t count_ = 0;
  Buffer stored_;
  std::array<Chunk, kMaxChunks> chunks_;
  std::optional<InterleavedInflater> inflater_;
};

}  // namespace slab
