#include "query/reduce/histogram.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/arithmetic.hpp"
#include "query/reduce/vector_tally.hpp"

namespace slab {
namespace {

// A number's rank is how many edges it has reached: 0 below all bins and for NaN, then one for each
// bin, and one more above them. Its slot tells the rank, unless an edge lies in that slot too.
class RankFinder {
 public:
  explicit RankFinder(std::span<const double> edges) : bounds_(edges.begin(), edges.end()) {
    const double top = edges.back();
    bounds_.back() = top == kInfiniteReal ? kUnreachable : std::nextafter(top, kInfiniteReal);
    lay_out_slots(edges);
    Index rank = 0;
    for (std::int32_t slot = 0; slot <= static_cast<std::int32_t>(slots_.last) + 1; ++slot) {
      while (rank < std::ssize(bounds_) && !std::isnan(bounds_[rank]) &&
             slots_.of(bounds_[rank]) < slot) {
        ++rank;
      }
      least_ranks_.push_back(static_cast<std::int32_t>(rank));
    }
    bounds_.push_back(kUnreachable);
  }

  [[nodiscard]] const Slots& slots() const { return slots_; }
  [[nodiscard]] Index rank_count() const { return std::ssize(bounds_); }

  // It holds plain pointers, so that a loop can keep them in registers.
  struct View {
    const double* bounds;
    const std::int32_t* least_ranks;

    [[nodiscard]] Index rank_of(double x, std::int32_t slot) const {
      const Index least = least_ranks[slot];
      if (!(x >= bounds[least])) return least;
      return std::upper_bound(bounds + least + 1, bounds + least_ranks[slot + 1], x) - bounds;
    }
  };
  [[nodiscard]] View view() const { return {bounds_.data(), least_ranks_.data()}; }

 private:
  static constexpr double kUnreachable = std::numeric_limits<double>::quiet_NaN();

  // With many slots to a bin, few numbers share theirs with an edge.
  void lay_out_slots(std::span<const double> edges) {
    constexpr Index kSlotsPerBin = 64;
    const Index wanted = (std::ssize(edges) - 1) * kSlotsPerBin;
    const auto count = static_cast<double>(std::clamp<Index>(wanted, 1 << 10, 1 << 16));
    const auto first = std::ranges::find_if(edges, is_finite);
    const auto last = std::find_if(edges.rbegin(), edges.rend(), is_finite);
    const double scale = first == edges.end() ? 0 : count / (*last - *first);
    if (scale > 0 && is_finite(scale)) slots_ = {*first - 1 / scale, scale, count + 2};
  }

  std::vector<double> bounds_;  // A number has a rank above r if it is at least bound r.
  Slots slots_{0, 0, 0};
  std::vector<std::int32_t> least_ranks_;
};

class HistogramTallies final : public Tallies {
 public:
  HistogramTallies(std::span<const double> edges, std::shared_ptr<const RankFinder> finder)
      : edges_(edges), finder_(std::move(finder)) {}

  // Neighbouring lanes count in different copies, or each increment would wait for the one before.
  void reset(Index count) override {
    constexpr Index kMostCopiedCounts = 1024;
    copy_size_ = checked_multiply(count, ranks_, Cause::no_memory, "the number of bins");
    copies_ = copy_size_ <= kMostCopiedCounts ? 4 : 1;
    counts_.assign(copies_ * copy_size_, 0);
  }

  void begin_pass(const Lanes& lanes, Index first_output) override {
    for (Index lane = 0; lane < lanes.count; ++lane) {
      of_lane_[lane] = counts_of(first_output + lanes.outputs[lane]) + lane % copies_ * copy_size_;
    }
  }

  void add(const Strip& strip, Index /*ordinal*/) override {
    PerLane<std::int32_t> slots;
    find_slots_(finder_->slots(), strip, slots.data());
    const RankFinder::View finder = finder_->view();
    const auto count_all = [&, count = strip.count](const auto& weight_of) {
      for (Index i = 0; i < count; ++i) {
        of_lane_[i][finder.rank_of(strip.reals[i], slots[i])] += weight_of(i);
      }
    };
    if (!strip.has_keeps) return count_all([](Index /*lane*/) { return 1; });
    count_all([&](Index lane) { return static_cast<Index>(strip.keeps[lane]); });
  }

  void add_repeated(Interval outputs, const Strip& strip, Index times, Index /*ordinal*/) override {
    if (strip.has_keeps && strip.keeps[0] == 0) return;
    const Index rank = finder_->view().rank_of(strip.reals[0], finder_->slots().of(strip.reals[0]));
    for (Index i = outputs.begin; i < outputs.end; ++i) counts_of(i)[rank] += times;
  }

  void add_from_device(const DeviceTarget& target, const ReducedBox& box,
                       WholeOrdinal /*whole*/) override {
    std::vector<Index> found(box.kept.size * bins_);
    count_bins_on_device(target, box, edges_, found);
    for (Index i = 0; i < box.kept.size; ++i) {
      for (Index bin = 0; bin < bins_; ++bin) counts_of(i)[bin + 1] += found[i * bins_ + bin];
    }
  }

  void merge(Interval outputs, const Tallies& other, Index first) override {
    static_cast<const HistogramTallies&>(other).add_counts_to(
        counts_of(outputs.begin), {first * ranks_, (first + outputs.size()) * ranks_});
  }

  void get_values(Interval outputs, TallyWord* values) const override {
    for (Index i = outputs.begin; i < outputs.end; ++i, values += bins_) {
      std::fill_n(values, bins_, 0);
      add_counts_to(values, {i * ranks_ + 1, i * ranks_ + 1 + bins_});
    }
  }

 private:
  Index* counts_of(Index output) { return counts_.data() + output * ranks_; }

  template <class Count>
  void add_counts_to(Count* sums, Interval places) const {
    for (Index copy = 0; copy < copies_; ++copy) {
      const Index* const own = counts_.data() + copy * copy_size_ + places.begin;
      for (Index i = 0; i < places.size(); ++i) sums[i] += own[i];
    }
  }

  std::span<const double> edges_;
  std::shared_ptr<const RankFinder> finder_;
  FindSlots find_slots_ = slot_loop();
  Index bins_ = std::ssize(edges_) - 1;
  Index ranks_ = finder_->rank_count();
  Index copy_size_ = 0;
  Index copies_ = 1;
  std::vector<Index> counts_;
  PerLane<Index*> of_lane_{};
};

}  // namespace

TalliesMaker histogram_tallies(std::span<const double> edges) {
  for (std::size_t i = 1; i < edges.size(); ++i) {
    if (edges[i - 1] <= edges[i]) continue;
    fail(Cause::bad_argument, "the edges of the bins must ascend, and {} comes before {}",
         edges[i - 1], edges[i]);
  }
  const auto finder = std::make_shared<const RankFinder>(edges);
  return {[edges, finder] { return std::make_unique<HistogramTallies>(edges, finder); },
          finder->rank_count() * sizeof(Index)};
}

}  // namespace slab
