#include "read/buffer_output.hpp"

#include <algorithm>

#include "base/cpu_count.hpp"
#include "read/read_cost.hpp"

namespace slab {
namespace {

class TransferReader final : public RunReader {
 public:
  TransferReader(Transfers transfers, TransferSink* sink, std::uint64_t spare_nbytes)
      : transfers_(transfers), sink_(sink), spare_nbytes_(spare_nbytes), reader_(sink) {}

  PieceList& begin(std::size_t part) override {
    transfer_ = transfers_[part];
    if (sink_ != nullptr) sink_->begin(*transfer_);
    return reader_.begin(transfer_->plan(), transfer_->result().is_plain_copy(), spare_nbytes_);
  }

  void read(const PieceList& run) override { reader_.read(run); }

  void end() override {
    if (sink_ != nullptr) {
      in_context([&] { return transfer_->dataset().name_in_messages(); }, [&] { sink_->end(); });
    }
    reader_.end();
  }

  // A worker that collects chunks for the device stays: leaving would send off a small batch.
  bool may_give_way() override { return sink_ == nullptr || sink_->decoder() == nullptr; }

  [[nodiscard]] const ReadCounts& counts() const { return reader_.counts(); }

 private:
  Transfers transfers_;
  TransferSink* sink_;
  std::uint64_t spare_nbytes_;
  PieceReader reader_;
  const Transfer* transfer_ = nullptr;
};

constexpr auto kChunksInBatch = static_cast<Index>(InflateBatch::kMaxChunks);

ReadCost cost_of_transfers(Transfers transfers) {
  ReadCost cost;
  for (const Transfer* transfer : transfers) {
    cost.add(transfer->plan(), transfer->nbytes());
  }
  return cost;
}

}  // namespace

void PeakMemory::include(const PeakMemory& other) {
  staging_nbytes = std::max(staging_nbytes, other.staging_nbytes);
  scratch_nbytes = std::max(scratch_nbytes, other.scratch_nbytes);
}

void ReadSummary::include(const ReadSummary& other) {
  counts += other.counts;
  threads = std::max(threads, other.threads);
  peak_memory.include(other.peak_memory);
}

int count_threads(Transfers transfers, const ReadOptions& options) {
  return cost_of_transfers(transfers).count_threads(options);
}

BufferOutput::BufferOutput(Transfers transfers) : transfers_(transfers) {}

BufferOutput::BufferOutput(const Transfer& transfer)
    : only_transfer_(&transfer), transfers_(&only_transfer_, 1) {}

ReadSummary BufferOutput::read_all(const ReadOptions& options) {
  if (transfers_.size() == 1) {  // A small read would notice an allocation.
    const DatasetPlan* const only = &transfers_[0]->plan();
    read({&only, 1}, *this, options);
  } else {
    std::vector<const DatasetPlan*> plan;
    plan.reserve(transfers_.size());
    for (const Transfer* transfer : transfers_) plan.push_back(&transfer->plan());
    read(plan, *this, options);
  }
  summary_.peak_memory = peak_memory();
  return summary_;
}

int BufferOutput::count_workers(const ReadOptions& options) {
  Index piece_count = 0;
  for (const Transfer* transfer : transfers_) {
    if (transfer->plan().element_count() == 0) continue;  // It has no plan of pieces.
    piece_count += std::min(transfer->plan().pieces().piece_bound(), kChunksInBatch * kMaxThreads);
  }
  // A tiny read would notice the estimate.
  if (piece_count == 1) return summary_.threads = admit_workers(1);
  const ReadCost cost = cost_of_transfers(transfers_);
  summary_.threads = admit_workers(cost.count_threads(options));
  if (allows_batches()) spare_nbytes_ = cost.spare_nbytes(options, summary_.threads);
  has_batch_for_each_thread_ = piece_count >= kChunksInBatch * summary_.threads;
  return summary_.threads;
}

Index BufferOutput::pieces_per_run(std::size_t part) const {
  const Transfer& transfer = *transfers_[part];
  const DatasetPlan& plan = transfer.plan();
  const Index length = choose_run_length(plan, transfer.nbytes(), summary_.threads);
  const bool fills_batches = has_batch_for_each_thread_ && InflateBatch::suits(plan, spare_nbytes_);
  return fills_batches ? ceil_div(length, kChunksInBatch) * kChunksInBatch : length;
}

std::uint64_t BufferOutput::progress_per_element(std::size_t part) const {
  return transfers_[part]->result().conversion().to_size();
}

void BufferOutput::with_reader(FunctionRef<void(RunReader&)> work) {
  with_sink([&](TransferSink& sink) { with_reader_for(&sink, work); });
}

void BufferOutput::with_reader_for(TransferSink* sink, FunctionRef<void(RunReader&)> work) {
  TransferReader reader(transfers_, sink, spare_nbytes_);
  work(reader);
  const std::scoped_lock lock(counts_mutex_);
  summary_.counts += reader.counts();
}

}  // namespace slab
