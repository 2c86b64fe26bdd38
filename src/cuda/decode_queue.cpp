#include "cuda/decode_queue.hpp"

#include <algorithm>
#include <memory>

#include "cuda/kernels/collect_kernel.hpp"
#include "device/route.hpp"

namespace slab {

static_assert(DecodeFootprint::kAlignment == ScratchBudget::kAlignment &&
              ScratchBudget::kAlignment % kInflateOutAlignment == 0 &&
              ScratchBudget::kAlignment % kCollectAlignment == 0);

DecodeQueue::DecodeQueue(const Transfer& transfer, Sink& sink, UploadBatch& uploads,
                         ScratchBudget& budget, ScratchBudget::Seat seat)
    : transfer_(&transfer),
      sink_(sink),
      uploads_(uploads),
      max_stored_nbytes_(DecodeFootprint(transfer).stored_nbytes),
      decoded_room_nbytes_(round_up(transfer.plan().tile_nbytes(), DecodeFootprint::kAlignment)),
      seat_(std::move(seat)),
      scratch_(uploads.stream(), budget) {
  uploads.set_aside_job_tables();
  start_block(scratch_.take_block());
}

DecodeQueue::~DecodeQueue() {
  for (const Launch& running : running_) cudaStreamSynchronize(running.stream);
}

// A block is large enough that little is left over at its end, and that launches are few.
std::size_t DecodeQueue::block_nbytes_for(const Transfer& transfer) {
  const std::uint64_t one = DecodeFootprint(transfer).scratch_nbytes;
  const std::uint64_t all = saturating_multiply(one, transfer.plan().totals().piece_bound);
  return std::min(all, std::max(4 * one, 16 * kMiB));
}

// Returns null if the chunk must be decoded in the scratch.
Byte* DecodeQueue::landing_for(const Piece& piece) const {
  const ResultBuffer& result = transfer_->result();
  const std::size_t nbytes = transfer_->plan().tile_nbytes();
  if (!result.is_plain_copy() || nbytes != decoded_room_nbytes_) return nullptr;
  const Index size = result.conversion().to_size();
  const std::optional<Interval> ordinals = piece.as_one_run(static_cast<Index>(nbytes) / size);
  const auto offset = ordinals ? result.placement().contiguous_offset(*ordinals) : std::nullopt;
  if (!offset) return nullptr;
  Byte* const place = result.data() + *offset * size;
  return reinterpret_cast<std::uintptr_t>(place) % ScratchBudget::kAlignment == 0 ? place : nullptr;
}

// Sending a short gap as well joins the chunk to the copy of the one before.
Bytes DecodeQueue::with_leading_gap(Bytes stored) const {
  const std::uint64_t max_gap_nbytes = transfer_->plan().storage_profile().max_gap_nbytes;
  const bool is_near = sent_end_ != nullptr && sent_end_ <= stored.data() &&
                       std::cmp_less_equal(stored.data() - sent_end_, max_gap_nbytes);
  return is_near ? Bytes(sent_end_, std::to_address(stored.end())) : stored;
}

void DecodeQueue::add(const Piece& piece, Bytes stored, const CompressedForm& form) {
  Byte* const landing = landing_for(piece);
  const std::size_t room_nbytes = landing != nullptr ? 0 : decoded_room_nbytes_;
  make_room(with_leading_gap(stored).size() + room_nbytes);
  const Bytes sent = with_leading_gap(stored);
  uploads_.add_copy(sent, free_.data());
  sent_end_ = std::to_address(sent.end());

  const ChunkInTransit chunk{stored,
                             free_.first(sent.size()).last(stored.size()).data(),
                             {landing != nullptr ? landing : free_.last(room_nbytes).data(),
                              transfer_->plan().tile_nbytes()}};
  free_ = free_.subspan(sent.size(), free_.size() - sent.size() - room_nbytes);
  added_nbytes_ += decoded_room_nbytes_;
  filling_.batch.add(*transfer_, piece, chunk, form, landing != nullptr);
}

// While all side streams are busy, a batch grows by further blocks. One whose chunks land is slow
// to fill its block, so it is launched early if there is a block to spare.
void DecodeQueue::make_room(std::size_t nbytes) {
  const bool fits = nbytes <= free_.size() && !filling_.batch.is_full(*transfer_);
  if (fits && added_nbytes_ < filling_.blocks.back().size()) return;
  added_nbytes_ = 0;
  while (!running_.empty() && has_ended(running_.front().stream)) finish_oldest();
  if (fits) {
    const MutableBytes spare = can_launch() ? scratch_.take_block() : MutableBytes();
    if (spare.empty()) return;
    launch();
    return start_block(spare);
  }
  for (;; finish_oldest()) {
    if (can_launch()) launch();
    if (filling_.batch.is_full(*transfer_)) continue;
    if (const MutableBytes block = scratch_.take_block(); !block.empty()) return start_block(block);
  }
}

void DecodeQueue::start_block(MutableBytes block) {
  filling_.blocks.push_back(block);
  free_ = block;
  sent_end_ = nullptr;
}

// Nothing is queued behind the kernel. Streams share a few hardware queues, and work that waits in
// one would hold up the launches of other workers.
void DecodeQueue::launch() {
  if (filling_.batch.empty()) return;
  uploads_.queue();
  const std::size_t turn = launch_count_++ % StagingStream::kSideStreams;
  filling_.stream = uploads_.stream().branch_off(turn);
  Launch& started = running_.emplace_back(std::exchange(filling_, {}));
  started.batch.launch(uploads_.job_table(turn), started.stream);
}

// The blocks are free at once, since what is sent to them next comes after the gather.
void DecodeQueue::finish_oldest() {
  Launch& oldest = running_.front();
  sleep_until_ended(oldest.stream);
  oldest.batch.finish(*transfer_, sink_, uploads_, oldest.blocks[0]);
  for (const MutableBytes block : oldest.blocks) scratch_.give_back(block);
  running_.pop_front();
}

void DecodeQueue::flush() {
  if (!can_launch()) finish_oldest();
  launch();
  while (!running_.empty()) finish_oldest();
}

}  // namespace slab
