#include "query/where/scan.hpp"

#include <algorithm>
#include <iterator>
#include <mutex>

#include "query/where/scanner.hpp"
#include "read/read_cost.hpp"
#include "read/source_shares.hpp"

namespace slab {
namespace {

// A run of tiles stays in the second-level cache from the decoder to the test.
constexpr std::uint64_t kScanRunNbytes = 256 * kKiB;
constexpr Index kMaxTilesPerRun = 1024;

// libhdf5 stays on the caller's thread.
bool has_source_for_libhdf5(const Dataset& dataset, const Space& space,
                            const ReadOptions& options) {
  return dataset.header().is_virtual() &&
         any_source(dataset, Excerpt(space), options.threads,
                    [](const Dataset& source) { return source.needs_fallback(); });
}

class ScanReader final : public RunReader {
 public:
  ScanReader(const ScanSetup& setup, bool wants_hits) : scanner_(setup), wants_hits_(wants_hits) {}

  PieceList& begin(std::size_t /*part*/) override { return pieces_; }

  void read(const PieceList& run) override {
    PartialHits found;
    scanner_.scan(run, wants_hits_ ? &found : nullptr);
    if (!found.indices.empty()) hits_.push_back(std::move(found));
  }

  [[nodiscard]] const ScanCounts& counts() const { return scanner_.counts(); }
  [[nodiscard]] std::vector<PartialHits>& hits() { return hits_; }

 private:
  Scanner scanner_;
  bool wants_hits_;
  PieceList pieces_;
  std::vector<PartialHits> hits_;
};

// The plan has one part, which is the selection of the leading input.
class ScanOutput final : public Output {
 public:
  ScanOutput(const ScanSetup& setup, const DatasetPlan& selection, bool wants_hits)
      : setup_(setup),
        run_length_(std::clamp<Index>(static_cast<Index>(kScanRunNbytes / selection.tile_nbytes()),
                                      1, kMaxTilesPerRun)),
        run_count_(ceil_div(selection.pieces().piece_bound(), run_length_)),
        wants_hits_(wants_hits) {}

  // A worker keeps a run of every input, besides what a reader needs for each.
  [[nodiscard]] int count_workers(const ReadOptions& options) override {
    ReadCost cost;
    for (const ScanSetup::Input& input : setup_.inputs) {
      const DatasetPlan& plan = input.plan;
      cost.add(plan, saturating_multiply<std::uint64_t>(plan.element_count(),
                                                        plan.dataset().header().type->size));
    }
    for (const ScanSetup::Input& input : setup_.inputs) {
      if (has_source_for_libhdf5(input.plan.dataset(), setup_.request.space, options)) return 1;
    }
    ReadOptions for_each_input = options;
    for_each_input.memory_nbytes /= setup_.inputs.size();
    counts_.threads = static_cast<int>(
        std::min<Index>(cost.count_threads(for_each_input, run_count_), run_count_));
    return counts_.threads;
  }

  [[nodiscard]] Index pieces_per_run(std::size_t /*part*/) const override { return run_length_; }
  [[nodiscard]] std::uint64_t progress_per_element(std::size_t /*part*/) const override {
    return 1;
  }

  void with_reader(FunctionRef<void(RunReader&)> work) override {
    ScanReader reader(setup_, wants_hits_);
    work(reader);
    const std::scoped_lock lock(mutex_);
    counts_.include(reader.counts());
    std::ranges::move(reader.hits(), std::back_inserter(hits_));
  }

  [[nodiscard]] const ScanCounts& counts() const { return counts_; }
  [[nodiscard]] std::vector<PartialHits> take_hits() { return std::move(hits_); }

 private:
  const ScanSetup& setup_;
  Index run_length_;
  Index run_count_;
  bool wants_hits_;
  std::mutex mutex_;  // It guards the two members below.
  ScanCounts counts_;
  std::vector<PartialHits> hits_;
};

}  // namespace

ScanCounts scan(const ScanRequest& request, const ReadOptions& options, Hits* hits) {
  const ScanSetup setup(request);
  const DatasetPlan selection(setup.inputs[setup.lead].plan.dataset(), request.space,
                              request.space.selected_count(), Caching::if_it_fits, nullptr,
                              options.threads);
  ScanOutput output(setup, selection, hits != nullptr);
  const DatasetPlan* const only = &selection;
  read({&only, 1}, output, options);
  if (hits != nullptr) *hits = put_in_order(output.take_hits(), request.picks);
  return output.counts();
}

}  // namespace slab
