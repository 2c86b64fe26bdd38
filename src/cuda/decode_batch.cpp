#include "cuda/decode_batch.hpp"

#include <algorithm>
#include <memory>

#include "cuda/kernels/inflate_kernel.hpp"
#include "cuda/kernels/lz4_kernel.hpp"
#include "cuda/trace.hpp"
#include "device/route.hpp"

namespace slab {
namespace {

// So many jobs keep the GPU busy. The last chunk may add its own to them.
constexpr std::size_t kEnoughJobs = 6144;
static_assert((kEnoughJobs + kMaxLz4JobsPerChunk) *
                  (std::max(sizeof(InflateJob), sizeof(Lz4Job)) + 1) <=
              UploadBatch::kTableNbytes);

// A union of hyperslabs can have any number of patterns in a chunk, and they wait in host memory.
constexpr std::size_t kMaxWaitingPatterns = 8192;

static_assert(DecodeFootprint::kAlignment == ScratchBudget::kAlignment &&
              ScratchBudget::kAlignment % kInflateOutAlignment == 0);

bool may_be_short(const Dataset& dataset, Coordinates chunk) {
  return dataset.header().needed_nbytes(chunk) < dataset.header().chunk_nbytes;
}

void check_status(bool is_sound, const Lz4Job& /*job*/, const Filter& filter) {
  if (!is_sound) in_context([&] { return to_text(filter); }, fail_damaged_stream);
}

void check_status(InflateStatus status, const InflateJob& job, const Filter& filter) {
  switch (status) {
    case InflateStatus::ok: return;
    case InflateStatus::wrong_fletcher32: fail(Cause::corrupt, "fletcher32: the checksum is wrong");
    case InflateStatus::wrong_size:
      fail(Cause::corrupt, "deflate: the stream does not give the expected {} bytes",
           job.out_nbytes);
    default: in_context([&] { return to_text(filter); }, fail_damaged_stream);
  }
}

}  // namespace

DecodeBatch::DecodeBatch(const Transfer& transfer, Sink& sink, UploadBatch& uploads,
                         ScratchBudget& budget, ScratchBudget::Seat seat)
    : transfer_(&transfer),
      sink_(sink),
      uploads_(uploads),
      max_stored_nbytes_(DecodeFootprint(transfer).stored_nbytes),
      decoded_room_nbytes_(round_up(transfer.plan().tile_nbytes(), DecodeFootprint::kAlignment)),
      seat_(std::move(seat)),
      scratch_(uploads.stream(), budget),
      free_(scratch_.first_block()) {}

// A block is large enough that little is left over at its end, and that few are taken.
std::size_t DecodeBatch::block_nbytes_for(const Transfer& transfer) {
  const std::uint64_t one = DecodeFootprint(transfer).scratch_nbytes;
  const std::uint64_t all = saturating_multiply(one, transfer.plan().totals().piece_bound);
  return std::min(all, std::max(4 * one, 16 * kMiB));
}

// Sending a short gap as well joins the chunk to the copy of the one before.
Bytes DecodeBatch::with_leading_gap(Bytes stored) const {
  const std::uint64_t max_gap_nbytes = transfer_->plan().storage_profile().max_gap_nbytes;
  const bool is_near = sent_end_ != nullptr && sent_end_ <= stored.data() &&
                       std::cmp_less_equal(stored.data() - sent_end_, max_gap_nbytes);
  return is_near ? Bytes(sent_end_, std::to_address(stored.end())) : stored;
}

void DecodeBatch::start_block(MutableBytes block) {
  free_ = block;
  sent_end_ = nullptr;
}

void DecodeBatch::make_room_for(Bytes stored) {
  if (job_count() >= kEnoughJobs || pieces_.pattern_count() >= kMaxWaitingPatterns) return flush();
  if (with_leading_gap(stored).size() + decoded_room_nbytes_ <= free_.size()) return;
  const MutableBytes block = scratch_.next_block();
  return block.empty() ? flush() : start_block(block);
}

void DecodeBatch::add(const Piece& piece, Bytes stored, const CompressedForm& form) {
  make_room_for(stored);
  const Bytes sent = with_leading_gap(stored);
  uploads_.add_copy(sent, free_.data());
  sent_end_ = std::to_address(sent.end());

  const ChunkInTransit chunk{
      stored, free_.first(sent.size()).last(stored.size()).data(),
      free_.last(decoded_room_nbytes_).first(transfer_->plan().tile_nbytes())};
  free_ = free_.subspan(sent.size(), free_.size() - sent.size() - decoded_room_nbytes_);
  Chunk added{&transfer_->dataset(), {chunk.out, form.arrangement}, {}, form.filter, 0};
  const std::size_t lz4_job_count = lz4_jobs_.size();
  try {
    added.planes = in_context([&] { return added.dataset->describe_chunk(piece.chunk()); },
                              [&] { return add_jobs(chunk, form); });
  } catch (const Error&) {
    if (!may_be_short(*added.dataset, piece.chunk())) throw;
    lz4_jobs_.resize(lz4_job_count);
    added.needs_host = true;
  }
  added.jobs_end = job_count();
  chunks_.push_back(added);
  pieces_.append(piece.list, piece.number);
}

std::optional<BitPlanes> DecodeBatch::add_jobs(ChunkInTransit chunk, const CompressedForm& form) {
  if (form.method == CompressedForm::Method::deflate) {
    inflate_jobs_.push_back({chunk.in, chunk.out.data(),
                             static_cast<std::uint32_t>(chunk.stored.size()),
                             static_cast<std::uint32_t>(chunk.out.size()), form.has_fletcher32});
    return std::nullopt;
  }
  // The host reads the framing, so it is the one to verify the bytes.
  if (form.has_fletcher32) {
    chunk.stored = in_context([] { return std::string("fletcher32"); },
                              [&] { return kFletcher32.decode({}, chunk.stored, {}); });
  }
  return in_context([&] { return to_text(*form.filter); },
                    [&]() -> std::optional<BitPlanes> {
                      if (form.method == CompressedForm::Method::bitshuffle_lz4) {
                        return add_bitshuffle_jobs(
                            chunk, transfer_->result().conversion().from_size(), lz4_jobs_);
                      }
                      add_lz4_jobs(chunk, lz4_jobs_);
                      return std::nullopt;
                    });
}

// Nothing is queued behind the kernel. Streams share a few hardware queues, and work that waits in
// one would hold up the launches of other workers.
template <class Job, class Status>
void DecodeBatch::decode(const std::vector<Job>& jobs, Status failure,
                         cudaError_t (*launch)(const Job*, Status*, std::uint32_t, cudaStream_t)) {
  if (jobs.empty()) return;
  uploads_.drain();
  const TraceRange range("decode");

  // The kernel touches each job and status once, so it does that in pinned memory.
  auto* const pinned_jobs = reinterpret_cast<Job*>(uploads_.idle_table());
  auto* const statuses = reinterpret_cast<Status*>(pinned_jobs + jobs.size());
  std::ranges::copy(jobs, pinned_jobs);
  std::fill_n(statuses, jobs.size(), failure);  // Only the kernel reports success.
  const StagingStream& stream = uploads_.stream();
  check_cuda(launch(pinned_jobs, statuses, static_cast<std::uint32_t>(jobs.size()), stream.get()),
             "launch the decoder");
  stream.sleep_until_drained();
  for (std::size_t number = 0, job = 0; number < chunks_.size(); ++number) {
    Chunk& chunk = chunks_[number];
    try {
      in_context([&] { return describe_chunk(number); },
                 [&] {
                   for (; job < chunk.jobs_end; ++job) {
                     check_status(statuses[job], jobs[job], *chunk.filter);
                   }
                 });
    } catch (const Error&) {
      if (!may_be_short(*chunk.dataset, pieces_.chunk(number))) throw;
      chunk.needs_host = true;
      job = chunk.jobs_end;
    }
  }
}

// The device takes only whole chunks. The host tells a short one from a damaged one.
void DecodeBatch::decode_on_host(std::size_t number) {
  Chunk& chunk = chunks_[number];
  const DatasetHeader& header = chunk.dataset->header();
  const Container& file = chunk.dataset->file().container();
  const Coordinates place = pieces_.chunk(number);
  const ChunkLocation location = chunk.dataset->locate(*open_chunk_index(file, header), place);
  CodecScratch scratch;
  Buffer elements(header.chunk_nbytes);
  file.read(location.address, scratch[0].reset(location.nbytes));
  header.pipeline.decode_whole(scratch[0].bytes(), location.skipped_filters,
                               header.needed_nbytes(place), scratch, nullptr, elements.bytes());
  check_cuda(cudaMemcpyAsync(const_cast<Byte*>(chunk.decoded.bytes.data()), elements.data(),
                             elements.size(), cudaMemcpyDefault, uploads_.stream().get()),
             "send a chunk");
  uploads_.stream().sleep_until_drained();
  chunk.decoded.arrangement = Arrangement::plain;
  chunk.planes.reset();
}

// The caller names the current transfer's dataset.
std::string DecodeBatch::describe_chunk(std::size_t number) const {
  const Dataset& dataset = *chunks_[number].dataset;
  std::string chunk = dataset.describe_chunk(pieces_.chunk(number));
  if (&dataset == &transfer_->dataset()) return chunk;
  return fmt::format("decoded together with {}, whose {}", dataset.name_in_messages(), chunk) +
         " is at fault";
}

void DecodeBatch::flush() {
  if (chunks_.empty()) return;
  decode(inflate_jobs_, InflateStatus::damaged, launch_inflate);
  decode(lz4_jobs_, false, launch_lz4);
  for (std::size_t number = 0; number < chunks_.size(); ++number) {
    if (!chunks_[number].needs_host) continue;
    uploads_.drain();
    in_context([&] { return describe_chunk(number); }, [&] { decode_on_host(number); });
  }
  gather();
  start_block(scratch_.first_block());
  pieces_.clear();
  chunks_.clear();
  inflate_jobs_.clear();
  lz4_jobs_.clear();
}

void DecodeBatch::gather() {
  BitLayout layout;
  for (std::size_t k = 0; k < chunks_.size(); ++k) {
    const Chunk& chunk = chunks_[k];
    ChunkView view = view_of(chunk.decoded, transfer_->result().conversion().from_size());
    if (chunk.planes) {
      layout.planes = *chunk.planes;
      view = {view.data, 0, 1, 1, &layout};
    }
    view.is_on_device = true;
    pieces_.for_each_pattern(k, [&](const Pattern& pattern) { sink_.deliver(view, pattern); });
  }
  uploads_.drain();  // The gather must end before the next batch overwrites the scratch.
}

}  // namespace slab
