#include "query/where/scan.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "base/thread_pool.hpp"
#include "query/where/scanner.hpp"

namespace slab {
namespace {

// A run of tiles stays in the second-level cache from the decoder to the test.
constexpr std::uint64_t kScanRunNbytes = 256 * kKiB;
constexpr Index kMaxTilesPerRun = 1024;

// A worker keeps a run of every input, besides what a reader needs for each.
int count_scan_threads(const ScanSetup& setup, Index runs, ReadOptions options) {
  std::vector<const Transfer*> transfers;
  transfers.reserve(setup.inputs.size());
  for (const ScanSetup::Input& input : setup.inputs) transfers.push_back(&input.transfer);
  options.memory_nbytes /= transfers.size();
  return static_cast<int>(std::min<Index>(count_threads(transfers, options), runs));
}

}  // namespace

void ScanCounts::include(const ScanCounts& other) {
  hits += other.hits;
  tiles_touched += other.tiles_touched;
  tiles_read += other.tiles_read;
  threads = std::max(threads, other.threads);
}

ScanCounts scan(const ScanRequest& request, const ReadOptions& options, Hits* hits) {
  const ScanSetup setup(request);
  const ScanSetup::Input& lead = setup.inputs[setup.lead];
  const auto plan = make_plan(request.space.selection(), request.space.shape(), lead.tiling.grid());
  const Index run_length = std::clamp<Index>(
      static_cast<Index>(kScanRunNbytes / lead.transfer.tile_nbytes()), 1, kMaxTilesPerRun);
  const Index total = request.space.selected_count();

  ScanCounts counts{
      .threads = count_scan_threads(setup, ceil_div(plan->piece_bound(), run_length), options)};
  std::vector<PartialHits> all_finds;
  std::mutex mutex;
  std::atomic<Index> done = 0;
  std::atomic<bool> is_stopped = false;
  const auto work = [&](int worker) {
    Scanner scanner(setup);
    for (PieceList pieces; !is_stopped && (worker == 0 || !give_way());) {
      const Index seen = done;
      if (worker == 0 && options.progress && seen < total && !options.progress(seen, total)) {
        fail_cancelled();
      }
      if (!plan->next(run_length, pieces)) break;
      PartialHits finds;
      scanner.scan(pieces, hits != nullptr ? &finds : nullptr);
      done += pieces.element_count();
      if (finds.indices.empty()) continue;
      const std::scoped_lock lock(mutex);
      all_finds.push_back(std::move(finds));
    }
    const std::scoped_lock lock(mutex);
    counts.include(scanner.counts());
  };
  run_in_parallel(counts.threads, [&](int worker) {
    try {
      work(worker);
    } catch (...) {
      is_stopped = true;
      throw;
    }
  });
  if (hits != nullptr) *hits = put_in_order(std::move(all_finds), request.picks);
  return counts;
}

}  // namespace slab
