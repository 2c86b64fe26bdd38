#include "cuda/inflate_batch.hpp"

#include <algorithm>
#include <memory>

#include "cuda/inflate_kernel.hpp"
#include "cuda/trace.hpp"

namespace slab {
namespace {

// Enough to fill the GPU several times over.
constexpr std::size_t kMaxJobs = 4096;
static_assert(kMaxJobs * (sizeof(InflateJob) + sizeof(InflateStatus)) <= Shipment::kTableNbytes);

// A union can have any number in a chunk, and they wait in host memory.
constexpr std::size_t kMaxWaitingPatterns = 8192;

static_assert(InflateFootprint::kAlignment == ScratchBudget::kAlignment &&
              ScratchBudget::kAlignment % kInflateOutAlignment == 0);

void check_status(InflateStatus status, const InflateJob& job) {
  switch (status) {
    case InflateStatus::ok: return;
    case InflateStatus::wrong_fletcher32: fail(Cause::corrupt, "fletcher32: the checksum is wrong");
    case InflateStatus::wrong_size:
      fail(Cause::corrupt, "deflate: the stream does not give the expected {} bytes",
           job.out_nbytes);
    default: in_context([] { return std::string(kDeflate.name); }, fail_damaged_stream);
  }
}

}  // namespace

InflateBatch::InflateBatch(const Transfer& transfer, Shipment& shipment, ScratchBudget& budget)
    : transfer_(transfer),
      shipment_(shipment),
      max_stored_nbytes_(InflateFootprint(transfer).stored_nbytes),
      decoded_room_nbytes_(round_up(transfer.tile_nbytes(), InflateFootprint::kAlignment)),
      scratch_(shipment.lane(), budget),
      free_(scratch_.first_block()) {}

// Large enough that little is left over at its end, and that few are taken.
std::size_t InflateBatch::block_nbytes_for(const Transfer& transfer) {
  const std::uint64_t one = InflateFootprint(transfer).scratch_nbytes;
  const std::uint64_t all = saturating_multiply(one, transfer.plan().piece_bound());
  return std::min(all, std::max(4 * one, 16 * kMiB));
}

// Sending a short gap as well joins the chunk to the copy of the one before.
Bytes InflateBatch::with_leading_gap(Bytes stored) const {
  const bool is_near = sent_end_ != nullptr && sent_end_ <= stored.data() &&
                       std::cmp_less_equal(stored.data() - sent_end_, Transfer::kMaxGapNbytes);
  return is_near ? Bytes(sent_end_, std::to_address(stored.end())) : stored;
}

void InflateBatch::start_block(MutableBytes block) {
  free_ = block;
  sent_end_ = nullptr;
}

void InflateBatch::make_room_for(Bytes stored) {
  if (jobs_.size() == kMaxJobs || pieces_.pattern_count() >= kMaxWaitingPatterns) return flush();
  if (with_leading_gap(stored).size() + decoded_room_nbytes_ <= free_.size()) return;
  const MutableBytes block = scratch_.next_block();
  return block.empty() ? flush() : start_block(block);
}

void InflateBatch::add(const Piece& piece, Bytes stored, DeflatedForm form) {
  make_room_for(stored);
  const Bytes sent = with_leading_gap(stored);
  shipment_.add_copy(sent, free_.data());
  sent_end_ = std::to_address(sent.end());

  jobs_.push_back({.in = free_.first(sent.size()).last(stored.size()).data(),
                   .out = free_.last(decoded_room_nbytes_).data(),
                   .in_nbytes = static_cast<std::uint32_t>(stored.size()),
                   .out_nbytes = static_cast<std::uint32_t>(transfer_.tile_nbytes()),
                   .has_fletcher32 = form.has_fletcher32});
  free_ = free_.subspan(sent.size(), free_.size() - sent.size() - decoded_room_nbytes_);
  arrangements_.push_back(form.arrangement);
  piece.for_each_pattern([&](const Pattern& pattern) { pieces_.add_pattern(pattern); });
  pieces_.end_piece(piece.chunk());
}

void InflateBatch::flush() {
  if (jobs_.empty()) return;
  inflate();
  gather();
  start_block(scratch_.first_block());
  pieces_.clear();
  jobs_.clear();
  arrangements_.clear();
}

// Nothing is queued behind the kernel. Streams share a few hardware queues, and work that waits in
// one would hold up the launches of other workers.
void InflateBatch::inflate() {
  shipment_.drain();
  const TraceRange range("inflate");

  // The kernel touches each job and status once, so it does that in pinned memory.
  auto* const jobs = reinterpret_cast<InflateJob*>(shipment_.idle_table());
  auto* const statuses = reinterpret_cast<InflateStatus*>(jobs + jobs_.size());
  std::ranges::copy(jobs_, jobs);
  std::fill_n(statuses, jobs_.size(), InflateStatus::damaged);  // Only the kernel says "ok".
  const Lane& lane = shipment_.lane();
  check_cuda(
      launch_inflate(jobs, statuses, static_cast<std::uint32_t>(jobs_.size()), lane.stream()),
      "launch the inflater");
  lane.drain();
  for (std::size_t chunk = 0; chunk < jobs_.size(); ++chunk) {
    in_context([&] { return transfer_.dataset().describe_chunk(pieces_.chunk(chunk)); },
               [&] { check_status(statuses[chunk], jobs_[chunk]); });
  }
}

void InflateBatch::gather() {
  const Index from_size = transfer_.conversion().from_size();
  const Index to_size = transfer_.conversion().to_size();
  for (std::size_t chunk = 0; chunk < jobs_.size(); ++chunk) {
    const Bytes decoded(jobs_[chunk].out, jobs_[chunk].out_nbytes);
    const ChunkView view = view_of({decoded, arrangements_[chunk]}, from_size);
    const auto add_task = [&](const Pattern& part) {
      shipment_.add_resident_task(view.data, transfer_.buffer(), CopyNest(view, part, to_size));
    };
    pieces_.for_each_pattern(chunk, [&](const Pattern& pattern) {
      transfer_.placement().place(pattern, [&](const Pattern& placed) {
        split_by_size(placed, Shipment::max_task_size(placed), add_task);
      });
    });
  }
  shipment_.drain();  // Before the next batch overwrites the scratch.
}

}  // namespace slab
