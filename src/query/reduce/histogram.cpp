#include "query/reduce/histogram.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "base/arithmetic.hpp"
#include "query/reduce/vector_tally.hpp"

namespace slab {
namespace {

// A number's rank is how many edges it has reached: 0 below all bins and for NaN, then one for each
// bin, and one more above them.
class RankFinder {
 public:
  explicit RankFinder(std::span<const double> edges) : bounds_(edges.begin(), edges.end()) {
    const double top = edges.back();
    bounds_.back() = top == kInfiniteReal ? std::numeric_limits<double>::quiet_NaN()
                                          : std::nextafter(top, kInfiniteReal);
    try_to_guess((top - edges[0]) / static_cast<double>(edges.size() - 1));
  }

  [[nodiscard]] Index rank_count() const { return std::ssize(bounds_) + 1; }

  // Returns none unless the edges are evenly spaced.
  [[nodiscard]] const std::optional<RankGuess>& guess() const { return guess_; }

  // `rank` is right, or one too great.
  [[nodiscard]] Index settle(double x, Index rank) const {
    return x >= bounds_[rank - 1] ? rank : rank - 1;
  }

  // It has no branch that depends on the number, so the searches of neighbours overlap.
  [[nodiscard]] Index search(double x) const {
    Index rank = 1;
    for (Index left = std::ssize(bounds_); left > 1; left -= left / 2) {
      rank += x >= bounds_[rank + left / 2 - 1] ? left / 2 : 0;
    }
    return settle(x, rank);
  }

 private:
  void try_to_guess(double width) {
    const int bits = 30 - static_cast<int>(std::bit_width(bounds_.size() + 1));
    const double slots = std::ldexp(1, bits);
    RankGuess guess{bounds_[0] - width,
                    slots / width,
                    slots / 2,
                    (static_cast<double>(bounds_.size()) + 0.5) * slots,
                    bits,
                    0};
    if (bits < 4 || !is_finite(guess.origin) || !is_finite(guess.scale)) return;
    for (std::int32_t rank = 1; const double bound : bounds_) {
      guess.margin = std::max(guess.margin, std::abs(guess.slot_of(bound) - (rank++ << bits)));
    }
    if (guess.margin < slots / 4) guess_ = guess;
  }

  std::vector<double> bounds_;  // A number has a rank above r if it is at least bound r.
  std::optional<RankGuess> guess_;
};

// Visits lanes that lie far apart one after the other, since those tend to have different outputs.
template <class Visit>
void for_each_lane(Index count, const Visit& visit) {
  const Index quarter = count / 4;
  for (Index i = 0; i < quarter; ++i) {
    for (Index k = 0; k < 4; ++k) visit(k * quarter + i);
  }
  for (Index i = 4 * quarter; i < count; ++i) visit(i);
}

class HistogramTallies final : public Tallies {
 public:
  HistogramTallies(std::span<const double> edges, std::shared_ptr<const RankFinder> finder)
      : edges_(edges), finder_(std::move(finder)) {}

  // Lanes that follow each other count in different copies, or each increment would wait for the
  // one before.
  void reset(Index count) override {
    constexpr Index kMostCopies = 8;
    constexpr Index kMostCopiedCounts = 16'384;
    copy_size_ = checked_multiply(count, ranks_, Cause::no_memory, "the number of bins");
    copies_ = std::clamp<Index>(kMostCopiedCounts / std::max<Index>(copy_size_, 1), 1, kMostCopies);
    counts_.assign(copies_ * copy_size_, 0);
  }

  void begin_pass(const Lanes& lanes, Index first_output) override {
    Index copy = 0;
    for_each_lane(lanes.count, [&](Index lane) {
      firsts_[lane] = (first_output + lanes.outputs[lane]) * ranks_ + copy * copy_size_;
      short_firsts_[lane] = static_cast<std::int32_t>(firsts_[lane]);
      if (++copy == copies_) copy = 0;
    });
  }

  void add(Strips strips) override {
    for (const Strip& strip : strips) {
      if (strip.has_keeps) {
        count(strip, [&](Index lane) { return static_cast<Index>(strip.keeps[lane]); });
      } else {
        count(strip, [](Index /*lane*/) { return 1; });
      }
    }
  }

  void add_repeated(Interval outputs, const Strip& strip, Index times) override {
    if (strip.has_keeps && strip.keeps[0] == 0) return;
    const Index rank = finder_->search(strip.reals[0]);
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

  template <class WeightOf>
  void count(const Strip& strip, const WeightOf& weight_of) {
    const RankFinder& finder = *finder_;
    const Index lanes = strip.count;
    Index* const counts = counts_.data();
    if (!finder.guess() || !std::in_range<std::int32_t>(counts_.size())) {
      return for_each_lane(lanes, [&](Index i) {
        counts[firsts_[i] + finder.search(strip.reals[i])] += weight_of(i);
      });
    }
    PerLane<std::int32_t> places;
    guess_places_(*finder.guess(), strip, short_firsts_.data(), places.data());
    for_each_lane(lanes, [&](Index i) {
      Index place = places[i];
      if (place < 0) [[unlikely]] {
        place = firsts_[i] + finder.settle(strip.reals[i], ~place - firsts_[i]);
      }
      counts[place] += weight_of(i);
    });
  }

  template <class Count>
  void add_counts_to(Count* sums, Interval places) const {
    for (Index copy = 0; copy < copies_; ++copy) {
      const Index* const own = counts_.data() + copy * copy_size_ + places.begin;
      for (Index i = 0; i < places.size(); ++i) sums[i] += own[i];
    }
  }

  std::span<const double> edges_;
  std::shared_ptr<const RankFinder> finder_;
  GuessPlaces guess_places_ = place_loop();
  Index bins_ = std::ssize(edges_) - 1;
  Index ranks_ = finder_->rank_count();
  Index copy_size_ = 0;
  Index copies_ = 1;
  std::vector<Index> counts_;

  // These say where each lane's counts begin. The short ones serve where all counts are few enough.
  PerLane<Index> firsts_{};
  PerLane<std::int32_t> short_firsts_{};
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
