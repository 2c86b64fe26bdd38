#pragma once

#include <deque>
#include <vector>

#include "cuda/decode_batch.hpp"
#include "cuda/scratch.hpp"

namespace slab {

// Keeps the GPU decoding while a worker reads on. The GPU takes milliseconds for a chunk, whether
// it has one or hundreds. So the worker sends its chunks, as they are stored, into a block of
// scratch, and when that is full, launches them as a batch on a side stream, and starts on the next
// block. It gathers a batch once that has ended, and waits for one only when it has no block left.
//
// Stored bytes fill a block from the front, and the room for decoded chunks is taken from the back:
//
//     | stored 0 | stored 1 | ...      free      ... | decoded 1 | decoded 0 |
//
// A chunk that goes whole to one place in the caller's buffer is decoded there. It takes no such
// room, so several times as many are in flight.
//
// A queue serves one transfer or one cohort, on one thread.
class DecodeQueue final : public SinkDecoder {
 public:
  // Borrows its arguments. Decoded chunks go to `sink`, and `uploads` must be that sink's own. A
  // block of the budget must hold any one chunk. Fails as Scratch's constructor does.
  DecodeQueue(const Transfer& transfer, Sink& sink, UploadBatch& uploads, ScratchBudget& budget,
              ScratchBudget::Seat seat);
  DecodeQueue(const DecodeQueue&) = delete;
  DecodeQueue& operator=(const DecodeQueue&) = delete;

  // Waits for the launches that still run, as they may after a failure.
  ~DecodeQueue() override;

  // Returns the size of scratch block that suits the transfer.
  static std::size_t block_nbytes_for(const Transfer& transfer);

  // The chunks that follow are of this transfer, which is of the same cohort.
  void go_on_with(const Transfer& transfer) { transfer_ = &transfer; }

  [[nodiscard]] std::uint64_t max_stored_nbytes() const override { return max_stored_nbytes_; }
  void add(const Piece& piece, Bytes stored, const CompressedForm& form) override;

  // Decodes the remaining chunks, and queues their gather. No chunk may follow.
  void flush();

 private:
  struct Launch {
    DecodeBatch batch;
    std::vector<MutableBytes> blocks;
    cudaStream_t stream = nullptr;
  };

  [[nodiscard]] Byte* landing_for(const Piece& piece) const;
  [[nodiscard]] Bytes with_leading_gap(Bytes stored) const;
  [[nodiscard]] bool can_launch() const { return running_.size() < StagingStream::kSideStreams; }
  void make_room(std::size_t nbytes);
  void start_block(MutableBytes block);
  void launch();
  void finish_oldest();

  const Transfer* transfer_;
  Sink& sink_;
  UploadBatch& uploads_;
  std::uint64_t max_stored_nbytes_;
  std::size_t decoded_room_nbytes_;
  ScratchBudget::Seat seat_;
  Scratch scratch_;

  Launch filling_;
  MutableBytes free_;               // This is what is left of its last block.
  const Byte* sent_end_ = nullptr;  // The latest chunk ends here in the pinned slot.
  std::size_t added_nbytes_ = 0;    // So much was added, decoded, since a launch was last tried.
  std::deque<Launch> running_;      // The oldest comes first.
  std::size_t launch_count_ = 0;
};

}  // namespace slab
