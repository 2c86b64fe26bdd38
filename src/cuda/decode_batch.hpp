#pragma once

#include <vector>

#include "codec/device/inflate/job.hpp"
#include "codec/lz4_jobs.hpp"
#include "cuda/scratch.hpp"
#include "cuda/upload_batch.hpp"
#include "read/sink.hpp"
#include "read/transfer.hpp"

namespace slab {

// Decodes compressed chunks on the GPU, many at a time. A launch takes about as long for hundreds
// of chunks as for one. So a worker sends its chunks, as they are stored, into scratch memory on
// the device, and lets them collect until the scratch is full. Then one launch decodes them all,
// and the sink gathers from the results.
//
// Stored bytes fill a block of scratch from the front, and the room for decoded chunks is taken
// from the back:
//
//     | stored 0 | stored 1 | ...      free      ... | decoded 1 | decoded 0 |
//
// A worker waits while its batch is decoded. Meanwhile the other workers keep the link busy, and
// their batches share the GPU with it. A batch serves one transfer or one cohort, on one thread.
class DecodeBatch final : public SinkDecoder {
 public:
  // Borrows its arguments. Decoded chunks go to `sink`, and `uploads` must be that sink's own. A
  // block of the budget must hold any one chunk. Fails as Scratch's constructor does.
  DecodeBatch(const Transfer& transfer, Sink& sink, UploadBatch& uploads, ScratchBudget& budget,
              ScratchBudget::Seat seat);

  // Returns the size of scratch block that suits the transfer.
  static std::size_t block_nbytes_for(const Transfer& transfer);

  // The chunks that follow are of this transfer, which is of the same cohort.
  void go_on_with(const Transfer& transfer) { transfer_ = &transfer; }

  [[nodiscard]] std::uint64_t max_stored_nbytes() const override { return max_stored_nbytes_; }
  void add(const Piece& piece, Bytes stored, const CompressedForm& form) override;

  // Decodes the chunks, gathers them into the buffer, and leaves the batch empty. If a chunk is
  // damaged, it fails with that chunk's name and gathers none.
  void flush();

 private:
  struct Chunk {
    const Dataset* dataset;
    DecodedChunk decoded;
    std::optional<BitPlanes> planes;
    const Filter* filter;
    std::size_t jobs_end;  // The jobs of the next chunk start here.
    bool needs_host = false;
  };

  [[nodiscard]] std::size_t job_count() const { return inflate_jobs_.size() + lz4_jobs_.size(); }
  [[nodiscard]] Bytes with_leading_gap(Bytes stored) const;
  void make_room_for(Bytes stored);
  void start_block(MutableBytes block);
  std::optional<BitPlanes> add_jobs(ChunkInTransit chunk, const CompressedForm& form);

  template <class Job, class Status>
  void decode(const std::vector<Job>& jobs, Status failure,
              cudaError_t (*launch)(const Job*, Status*, std::uint32_t, cudaStream_t));
  void decode_on_host(std::size_t number);
  void gather();
  [[nodiscard]] std::string describe_chunk(std::size_t number) const;

  const Transfer* transfer_;
  Sink& sink_;
  UploadBatch& uploads_;
  std::uint64_t max_stored_nbytes_;
  std::size_t decoded_room_nbytes_;
  ScratchBudget::Seat seat_;
  Scratch scratch_;
  MutableBytes free_;               // This is what is left of the current block.
  const Byte* sent_end_ = nullptr;  // The latest chunk ends here in the pinned slot.

  PieceList pieces_;
  std::vector<Chunk> chunks_;

  // A dataset has one kind of compression, so only one of these is in use.
  std::vector<InflateJob> inflate_jobs_;
  std::vector<Lz4Job> lz4_jobs_;
};

}  // namespace slab
