#include "query/reduce/chosen_bins.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/error.hpp"

namespace slab {
namespace {

// Bin n of the exponent e reaches from n * 2^e to (n + 1) * 2^e.
struct Bin {
  Index number;
  int exponent;

  [[nodiscard]] Index number_at(int coarser) const {
    return number >> std::min(coarser - exponent, 63);
  }
};

// A negative number belongs below 0, even if scaling has left nothing of it.
double floor_of_scaled(double scaled, double x) {
  return scaled == 0 && x < 0 ? -1 : std::floor(scaled);
}

class ChosenBinTallies final : public Tallies {
 public:
  ChosenBinTallies(Index bin_count, bool counts_integers)
      : bin_count_(bin_count), least_exponent_(counts_integers ? 0 : kLeastExponent) {}

  void reset(Index /*count*/) override { counts_.clear(); }
  void begin_pass(const Lanes& /*lanes*/, Index /*first_output*/) override {}

  void add(Strips strips) override {
    for (const Strip& strip : strips) {
      for (Index i = 0; i < strip.count; ++i) {
        if (!strip.has_keeps || strip.keeps[i] != 0) count(strip.reals[i]);
      }
    }
  }

  void add_repeated(Interval /*outputs*/, const Strip& strip, Index times) override {
    if (!strip.has_keeps || strip.keeps[0] != 0) include(strip.reals[0], times);
  }

  void add_from_device(const DeviceTarget& /*target*/, const ReducedBox& /*box*/,
                       WholeOrdinal /*whole*/) override {
    fail(Cause::unsupported, "a GPU needs the edges of a histogram beforehand");
  }

  void merge(Interval /*outputs*/, const Tallies& other, Index /*first*/) override {
    const auto& its = static_cast<const ChosenBinTallies&>(other);
    for (Index i = 0; i < std::ssize(its.counts_); ++i) {
      include({its.first_.number + i, its.first_.exponent}, its.counts_[i]);
    }
  }

  void get_values(Interval /*outputs*/, TallyWord* values) const override {
    std::fill(std::ranges::copy(counts_, values).out, values + bin_count_, 0);
  }

  void get_edges(std::span<double> edges) const {
    const bool has_only_zeros =
        counts_.size() == 1 && first_.number == 0 && first_.exponent == kLeastExponent;
    const Bin first = counts_.empty() || has_only_zeros ? Bin{0, 0} : first_;
    for (Index i = 0; i < std::ssize(edges); ++i) {
      edges[i] = std::ldexp(static_cast<double>(first.number + i), first.exponent);
    }
  }

 private:
  // Its reciprocal is still a double.
  static constexpr int kLeastExponent = -1000;

  void count(double x) {
    const double place = floor_of_scaled(x * scale_, x) - static_cast<double>(first_.number);
    if (place >= 0 && place < static_cast<double>(std::ssize(counts_))) {
      ++counts_[static_cast<Index>(place)];
    } else {
      include(x, 1);
    }
  }

  // A double holds the number of the finest bin exactly, and those of its neighbours too.
  void include(double x, Index times) {
    constexpr int kBinBits = 50;
    if (!std::isfinite(x)) return;
    const int exponent =
        std::max(x == 0 ? kLeastExponent : std::ilogb(x) - kBinBits, least_exponent_);
    include({static_cast<Index>(std::floor(std::ldexp(x, -exponent))), exponent}, times);
  }

  void include(Bin bin, Index times) {
    if (counts_.empty()) {
      first_ = bin;
      counts_.push_back(0);
    }
    const Bin last{first_.number + std::ssize(counts_) - 1, first_.exponent};
    int exponent = std::max(bin.exponent, first_.exponent);
    const auto low = [&] { return std::min(bin.number_at(exponent), first_.number_at(exponent)); };
    const auto high = [&] { return std::max(bin.number_at(exponent), last.number_at(exponent)); };
    while (high() - low() >= bin_count_) ++exponent;
    if (exponent != first_.exponent || low() != first_.number) move_to({low(), exponent});
    counts_.resize(high() - low() + 1);
    counts_[bin.number_at(exponent) - low()] += times;
    scale_ = std::ldexp(1, -exponent);
  }

  void move_to(Bin first) {
    std::vector<Index> moved(bin_count_);
    for (Index i = 0; i < std::ssize(counts_); ++i) {
      const Bin old{first_.number + i, first_.exponent};
      moved[old.number_at(first.exponent) - first.number] += counts_[i];
    }
    counts_ = std::move(moved);
    first_ = first;
  }

  Index bin_count_;
  int least_exponent_;
  std::vector<Index> counts_;  // The first and the last are not 0.
  Bin first_{0, 0};
  double scale_ = 1;
};

}  // namespace

TalliesMaker chosen_bin_tallies(Index bin_count, bool counts_integers) {
  return {[=] { return std::make_unique<ChosenBinTallies>(bin_count, counts_integers); },
          bin_count * sizeof(Index)};
}

void get_chosen_edges(const Tallies& tallies, std::span<double> edges) {
  static_cast<const ChosenBinTallies&>(tallies).get_edges(edges);
}

}  // namespace slab
