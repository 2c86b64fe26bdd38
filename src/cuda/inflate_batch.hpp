#pragma once

#include <vector>

#include "codec/inflate/job.hpp"
#include "cuda/scratch.hpp"
#include "cuda/shipment.hpp"
#include "engine/device.hpp"

namespace slab {

// The chunks of one transfer that a worker has sent as they are stored, and not yet inflated. A
// launch takes about as long for hundreds as for one, so they collect until the scratch is full.
// Stored bytes fill a block from the front, and the room for decoded chunks is taken from the back:
//
//     | stored 0 | stored 1 | ...      free      ... | decoded 1 | decoded 0 |
//
// A worker waits while its batch is inflated. Meanwhile the other workers keep the link busy, and
// their batches share the GPU with it.
class InflateBatch final : public SinkInflater {
 public:
  // The shipment must use the transfer's conversion, and a block of the budget must hold any one
  // chunk. Fails as Scratch does.
  InflateBatch(const Transfer& transfer, Shipment& shipment, ScratchBudget& budget);

  // The size of block that suits the transfer.
  static std::size_t block_nbytes_for(const Transfer& transfer);

  [[nodiscard]] std::uint64_t max_stored_nbytes() const override { return max_stored_nbytes_; }
  void add(const Piece& piece, Bytes stored, DeflatedForm form) override;

  // Inflates the chunks, and if all are sound, gathers them into the buffer. Leaves it empty.
  void flush();

 private:
  [[nodiscard]] Bytes with_leading_gap(Bytes stored) const;
  void make_room_for(Bytes stored);
  void start_block(MutableBytes block);

  void inflate();
  void gather();

  const Transfer& transfer_;
  Shipment& shipment_;
  std::uint64_t max_stored_nbytes_;
  std::size_t decoded_room_nbytes_;
  Scratch scratch_;
  MutableBytes free_;               // Of the current block.
  const Byte* sent_end_ = nullptr;  // In the slot: just past the latest chunk.

  // An entry for each chunk.
  PieceList pieces_;
  std::vector<InflateJob> jobs_;
  std::vector<Arrangement> arrangements_;
};

}  // namespace slab
