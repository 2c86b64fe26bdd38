#include "read/read_cost.hpp"

#include <algorithm>

#include "base/cpu_count.hpp"
#include "base/parallel.hpp"
#include "read/piece_reader.hpp"

namespace slab {
namespace {

// Work is estimated in bytes copied from the page cache, at roughly 10 a nanosecond.
constexpr std::uint64_t kDecodeCostPerByte = 8;
constexpr std::uint64_t kCostPerPiece = 1 * kKiB;
constexpr std::uint64_t kCostOfWakingAThread = 768 * kKiB;

constexpr std::uint64_t kCostPerRun = 4 * kMiB;
constexpr Index kMaxPiecesPerRun = 2048;
constexpr Index kLeastRunsPerThread = 8;

std::uint64_t cost_of(const DatasetPlan& part, std::uint64_t result_nbytes) {
  // Keeps the sums below from overflowing.
  static constexpr std::uint64_t kCap = std::uint64_t{1} << 50;
  const auto capped = [](std::uint64_t value) { return std::min(value, kCap); };
  const bool may_decode = part.is_filtered() || part.dataset().header().is_virtual();
  return capped(part.touched_nbytes()) * (may_decode ? kDecodeCostPerByte : 1) +
         capped(result_nbytes) + capped(part.pieces().piece_bound()) * kCostPerPiece;
}

// Each run of a remote part waits for a round trip at each level of the index, so runs are long.
Index remote_run_length(const DatasetPlan& part, Index wanted) {
  const std::uint64_t nbytes_each = part.touched_nbytes() / part.pieces().piece_bound() + 1;
  const auto pieces_in = [&](std::uint64_t nbytes) {
    return static_cast<Index>(
        std::min(ceil_div(nbytes, nbytes_each), PieceReader::kMaxRemoteFetches));
  };
  return std::clamp(wanted, pieces_in(4 * kMiB), pieces_in(64 * kMiB));
}

}  // namespace

void ReadCost::add(const DatasetPlan& part, std::uint64_t result_nbytes) {
  if (part.element_count() == 0) return;
  needs_fallback_ = needs_fallback_ || part.dataset().needs_fallback();
  cost_ = std::min(cost_ + cost_of(part, result_nbytes), kMaxThreads * kCostOfWakingAThread);
  pieces_ += std::min<Index>(part.pieces().piece_bound(), kMaxThreads);
  working_nbytes_ = std::max(working_nbytes_, PieceReader::working_nbytes(part));
  if (part.storage_profile().is_remote()) {
    const Index pieces = part.pieces().piece_bound();
    remote_runs_ += std::min<Index>(ceil_div(pieces, remote_run_length(part, pieces)), kMaxThreads);
  }
}

int ReadCost::count_threads(const ReadOptions& options, std::uint64_t run_count) const {
  // libhdf5 admits one thread, and the caller may be inside it already.
  if (needs_fallback_) return 1;
  const std::uint64_t useful = std::min(cost_ / kCostOfWakingAThread, pieces_);
  if (useful <= 1 && remote_runs_ == 0) return 1;
  int wanted = std::min(static_cast<int>(useful),
                        options.threads > 0 ? options.threads : default_thread_count());
  if (remote_runs_ > 0) {
    wanted =
        std::max(wanted, threads_for_requests(std::max(remote_runs_, run_count), options.threads));
  }
  return std::max(static_cast<int>(options.affordable_threads(wanted, working_nbytes_)), 1);
}

std::uint64_t ReadCost::spare_nbytes(const ReadOptions& options, int threads) const {
  const std::uint64_t share = options.memory_nbytes / threads;
  return share - std::min(share, working_nbytes_);
}

Index choose_run_length(const DatasetPlan& part, std::uint64_t result_nbytes, int threads) {
  const Index pieces = part.pieces().piece_bound();
  if (pieces == 1) return 1;
  if (part.storage_profile().is_remote()) return remote_run_length(part, ceil_div(pieces, threads));
  const auto by_cost =
      static_cast<Index>(kCostPerRun / (cost_of(part, result_nbytes) / pieces + 1));
  const Index by_balance = threads > 1 ? pieces / (kLeastRunsPerThread * threads) : pieces;
  return std::clamp<Index>(std::min(by_cost, by_balance), 1, kMaxPiecesPerRun);
}

}  // namespace slab
