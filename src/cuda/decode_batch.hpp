#pragma once

#include <vector>

#include "codec/device/inflate/job.hpp"
#include "codec/lz4_jobs.hpp"
#include "cuda/upload_batch.hpp"
#include "read/sink.hpp"
#include "read/transfer.hpp"

namespace slab {

// The chunks that one launch decodes on the GPU. They belong to one transfer, or to one cohort. In
// each call, `current` is the transfer that the worker is at, whose dataset its errors will name.
class DecodeBatch {
 public:
  // Returns whether another chunk of the transfer might be more than a launch can take.
  [[nodiscard]] bool is_full(const Transfer& current) const;
  [[nodiscard]] bool empty() const { return chunks_.empty(); }

  // If `has_landed` is set, the chunk is decoded where its elements belong in the caller's buffer.
  // Fails if its framing is damaged.
  void add(const Transfer& current, const Piece& piece, const ChunkInTransit& chunk,
           const CompressedForm& form, bool has_landed);

  // Queues the decoding. The jobs and their statuses are kept in `table`, which is one of an
  // UploadBatch's job tables, and stays in use until finish().
  void launch(Byte* table, cudaStream_t stream);

  // Queues the gather on `uploads`, which must be the sink's own. The launch must have ended.
  // `room` is scratch of this batch, and has the size of a decoded chunk at least. If a chunk is
  // damaged, it fails with that chunk's name and gathers none.
  void finish(const Transfer& current, Sink& sink, UploadBatch& uploads, MutableBytes room);

 private:
  struct Chunk {
    const Dataset* dataset;
    DecodedChunk decoded;
    const Filter* filter;
    bool has_landed;
    std::optional<BlockPlanes> planes{};
    std::size_t jobs_end = 0;  // The jobs of the next chunk start here.
    bool needs_host = false;
  };

  [[nodiscard]] std::size_t job_count() const { return inflate_jobs_.size() + lz4_jobs_.size(); }
  std::optional<BlockPlanes> add_jobs(ChunkInTransit chunk, const CompressedForm& form,
                                      std::size_t element_nbytes);
  void check_statuses(std::size_t number);
  void decode_on_host(std::size_t number, const StagingStream& stream);
  void gather(std::size_t number, const Byte* decoded, Sink& sink) const;
  void gather_landed(std::span<const std::size_t> numbers, Sink& sink, UploadBatch& uploads,
                     MutableBytes room) const;
  [[nodiscard]] std::string describe_chunk(std::size_t number, const Transfer& current) const;

  PieceList pieces_;
  std::vector<Chunk> chunks_;

  // A dataset has one kind of compression, so only one of these is in use.
  std::vector<InflateJob> inflate_jobs_;
  std::vector<Lz4Job> lz4_jobs_;
  const InflateStatus* inflate_statuses_ = nullptr;
  const bool* lz4_statuses_ = nullptr;
};

}  // namespace slab
