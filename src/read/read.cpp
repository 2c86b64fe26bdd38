#include "read/read.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "base/cpu_count.hpp"
#include "base/thread_pool.hpp"

namespace slab {
namespace {

// Work is estimated in bytes copied from the page cache, at roughly 10 a nanosecond.
constexpr std::uint64_t kDecodeCostPerByte = 8;
constexpr std::uint64_t kCostPerPiece = 1 * kKiB;
constexpr std::uint64_t kCostOfWakingAThread = 768 * kKiB;

// A run is long enough to read ahead, and short enough to cancel.
constexpr std::uint64_t kCostPerRun = 4 * kMiB;
constexpr Index kMaxPiecesPerRun = 2048;
constexpr Index kRunsPerThread = 8;  // At least, so that the threads finish together.

std::uint64_t cost_of(const Transfer& transfer) {
  // Keeps the sums below from overflowing.
  static constexpr std::uint64_t kCap = std::uint64_t{1} << 50;
  const auto capped = [](std::uint64_t value) { return std::min(value, kCap); };
  return capped(transfer.touched_nbytes()) * (transfer.is_filtered() ? kDecodeCostPerByte : 1) +
         capped(transfer.result_nbytes()) + capped(transfer.plan().piece_bound()) * kCostPerPiece;
}

class Read {
 public:
  Read(std::span<const Transfer* const> transfers, const ReadOptions& options, int threads)
      : transfers_(transfers), options_(options), summary_{.counts = {}, .threads = threads} {
    for (const Transfer* transfer : transfers) total_nbytes_ += transfer->result_nbytes();
  }

  ReadSummary run(Destination* destination) {
    report_progress();
    for (const Transfer* transfer : transfers_) {
      if (destination != nullptr) destination->prepare(*transfer);
    }
    run_in_parallel(summary_.threads, [&](int worker) {
      if (worker != 0 && !has_work_for(worker, destination)) return;
      try {
        if (destination == nullptr) return work(worker, nullptr);
        destination->with_sink([&](Sink& sink) { work(worker, &sink); });
      } catch (...) {
        stopped_.store(true, std::memory_order_relaxed);
        throw;
      }
    });
    if (destination != nullptr) summary_.peak_memory = destination->peak_memory();
    if (options_.progress) options_.progress(total_nbytes_, total_nbytes_);  // Too late to cancel.
    return summary_;
  }

 private:
  // On a GPU, a sink that is opened in vain holds up the others.
  [[nodiscard]] bool has_work_for(int helper, Destination* destination) const {
    return !is_handed_out_.load(std::memory_order_relaxed) &&
           (destination == nullptr || !destination->dismiss(helper));
  }

  void work(int worker, Sink* sink) {
    PieceReader reader(sink);
    for (const Transfer* transfer : transfers_) {
      if (transfer->element_count() == 0) continue;
      PieceList& pieces = reader.begin(*transfer);
      const Index run_length = pieces_per_run(*transfer);
      in_context([&] { return transfer->dataset().name_in_messages(); },
                 [&] {
                   while (!stopped_.load(std::memory_order_relaxed) && !leaves(worker, sink) &&
                          take_run(transfer, run_length, pieces)) {
                     const Index elements = reader.read(*transfer, pieces);
                     done_nbytes_.fetch_add(elements * transfer->conversion().to_size(),
                                            std::memory_order_relaxed);
                     if (worker == 0) report_progress();
                   }
                   if (sink != nullptr && !stopped_.load(std::memory_order_relaxed)) sink->end();
                 });
      reader.end();
    }
    const std::scoped_lock lock(summary_mutex_);
    summary_.counts += reader.counts();
  }

  bool take_run(const Transfer* transfer, Index length, PieceList& pieces) {
    if (transfer->plan().next(length, pieces)) return true;
    if (transfer == transfers_.back()) is_handed_out_.store(true, std::memory_order_relaxed);
    return false;
  }

  // One that collects chunks for the device stays: leaving would send off a small batch.
  static bool leaves(int worker, Sink* sink) {
    return worker != 0 && (sink == nullptr || sink->decoder() == nullptr) && give_way();
  }

  [[nodiscard]] Index pieces_per_run(const Transfer& transfer) const {
    const Index pieces = transfer.plan().piece_bound();
    if (pieces == 1) return 1;
    const auto by_cost = static_cast<Index>(kCostPerRun / (cost_of(transfer) / pieces + 1));
    const Index by_balance =
        summary_.threads > 1 ? pieces / (kRunsPerThread * summary_.threads) : pieces;
    return std::clamp<Index>(std::min(by_cost, by_balance), 1, kMaxPiecesPerRun);
  }

  void report_progress() const {
    const std::uint64_t done = done_nbytes_.load(std::memory_order_relaxed);
    if (options_.progress && done < total_nbytes_ && !options_.progress(done, total_nbytes_)) {
      fail_cancelled();
    }
  }

  std::span<const Transfer* const> transfers_;
  const ReadOptions& options_;
  std::uint64_t total_nbytes_ = 0;
  std::atomic<std::uint64_t> done_nbytes_ = 0;
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> is_handed_out_ = false;
  std::mutex summary_mutex_;
  ReadSummary summary_;
};

}  // namespace

void ReadSummary::include(const ReadSummary& other) {
  counts += other.counts;
  threads = std::max(threads, other.threads);
  peak_memory.include(other.peak_memory);
}

void fail_cancelled() {
  fail(Cause::cancelled, "the progress callback cancelled the read");
}

int count_threads(std::span<const Transfer* const> transfers, const ReadOptions& options) {
  std::uint64_t worthwhile = 0;
  std::uint64_t pieces = 0;
  std::uint64_t working_nbytes = 1;
  for (const Transfer* transfer : transfers) {
    if (transfer->element_count() == 0) continue;
    // libhdf5 admits one thread, and the caller may be inside it already.
    if (transfer->dataset().needs_fallback()) return 1;
    worthwhile = std::min(worthwhile + cost_of(*transfer), kMaxThreads * kCostOfWakingAThread);
    pieces += std::min<Index>(transfer->plan().piece_bound(), kMaxThreads);
    working_nbytes = std::max(working_nbytes, PieceReader::working_nbytes(*transfer));
  }
  const std::uint64_t useful = std::min(
      {worthwhile / kCostOfWakingAThread, pieces, quotient(options.memory_nbytes, working_nbytes)});
  if (useful <= 1) return 1;
  return std::min(static_cast<int>(useful),
                  options.threads > 0 ? options.threads : default_thread_count());
}

ReadSummary read(std::span<const Transfer* const> transfers, Destination* destination,
                 const ReadOptions& options) {
  int threads = count_threads(transfers, options);
  if (destination != nullptr) threads = destination->admit_workers(threads);
  return Read(transfers, options, threads).run(destination);
}

void read_dense(const Dataset& dataset, const Datatype& memory_type, const Space& file_space,
                const ReadOptions& options, Buffer& out, Caching caching) {
  const Transfer transfer =
      in_context([&] { return dataset.name_in_messages(); },
                 [&] {
                   out.reset(dense_nbytes(memory_type, file_space));
                   return Transfer({dataset, memory_type, nullptr, file_space, out.data(),
                                    out.size(), std::nullopt, caching});
                 });
  const Transfer* const only = &transfer;
  HostDestination destination;
  read({&only, 1}, &destination, options);
}

}  // namespace slab
