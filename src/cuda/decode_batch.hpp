#pragma once

#include <vector>

#include "codec/device/inflate/job.hpp"
#include "codec/lz4_jobs.hpp"
#include "cuda/scratch.hpp"
#include "cuda/upload_batch.hpp"

namespace slab {

// The chunks of one transfer that a worker has sent as they are stored, and not yet decoded. A
// launch takes about as long for hundreds as for one, so they collect until the scratch is full.
// Stored bytes fill a block from the front, and the room for decoded chunks is taken from the back:
//
//     | stored 0 | stored 1 | ...      free      ... | decoded 1 | decoded 0 |
//
// A worker waits while its batch is decoded. Meanwhile the other workers keep the link busy, and
// their batches share the GPU with it.
class DecodeBatch final : public SinkDecoder {
 public:
  // Decoded chunks go to `sink`, which the uploads is that of. A block of the budget must hold any
  // one chunk. Fails as Scratch does.
  DecodeBatch(const Transfer& transfer, Sink& sink, UploadBatch& uploads, ScratchBudget& budget,
              ScratchBudget::Seat seat);

  // The size of block that suits the transfer.
  static std::size_t block_nbytes_for(const Transfer& transfer);

  [[nodiscard]] std::uint64_t max_stored_nbytes() const override { return max_stored_nbytes_; }
  void add(const Piece& piece, Bytes stored, const CompressedForm& form) override;

  // Decodes the chunks, and if all are sound, gathers them into the buffer. Leaves it empty.
  void flush();

 private:
  struct Chunk {
    DecodedChunk decoded;
    std::optional<BitPlanes> planes;
    const Filter* filter;
    std::size_t jobs_end;  // Just past its own.
  };

  [[nodiscard]] std::size_t job_count() const { return inflate_jobs_.size() + lz4_jobs_.size(); }
  [[nodiscard]] Bytes with_leading_gap(Bytes stored) const;
  void make_room_for(Bytes stored);
  void start_block(MutableBytes block);
  std::optional<BitPlanes> add_jobs(ChunkInTransit chunk, const CompressedForm& form);

  template <class Job, class Status>
  void decode(const std::vector<Job>& jobs, Status failure,
              cudaError_t (*launch)(const Job*, Status*, std::uint32_t, cudaStream_t));
  void gather();

  const Transfer& transfer_;
  Sink& sink_;
  UploadBatch& uploads_;
  std::uint64_t max_stored_nbytes_;
  std::size_t decoded_room_nbytes_;
  ScratchBudget::Seat seat_;
  Scratch scratch_;
  MutableBytes free_;               // Of the current block.
  const Byte* sent_end_ = nullptr;  // In the slot: just past the latest chunk.

  PieceList pieces_;
  std::vector<Chunk> chunks_;

  // A dataset has only one kind.
  std::vector<InflateJob> inflate_jobs_;
  std::vector<Lz4Job> lz4_jobs_;
};

}  // namespace slab
