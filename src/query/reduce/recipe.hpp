// Says which tallies the statistics of a reduction need, and how the results follow from them.
#pragma once

#include <optional>
#include <vector>

#include "query/reduce/statistic.hpp"
#include "query/reduce/tallies.hpp"
#include "types/conversion.hpp"

namespace slab {

using AllTallies = std::span<const std::unique_ptr<Tallies>>;

class Recipe {
 public:
  // Borrows the statistics, and fails unless each can be served for so many outputs. `depth` is
  // given if every output is sure to see that many numbers. Scalar::other stands for magnitudes.
  Recipe(std::span<const Statistic> statistics, Scalar scalar, Index output_count,
         std::optional<Index> depth);

  [[nodiscard]] std::vector<std::unique_ptr<Tallies>> make_tallies() const;
  [[nodiscard]] std::uint64_t nbytes_per_output() const;

  // These two tell which arrays of a strip the tallies look at.
  [[nodiscard]] bool needs_reals() const { return needs_reals_; }
  [[nodiscard]] bool needs_wholes() const { return needs_wholes_; }

  // Writes the results of at most kMaxLanes outputs. The memory side of each pair is the number
  // that its output has in the whole result.
  void write(AllTallies tallies, Index first_output, std::span<const OffsetPair> numbers) const;

 private:
  struct Item {
    const Statistic& statistic;
    std::size_t tallies;
    Wide wide;  // The results are computed as this.
    Conversion conversion;
  };

  void add(const Statistic& statistic, Index output_count);
  [[nodiscard]] std::pair<std::size_t, Wide> tallies_for(const Statistic& statistic);
  [[nodiscard]] TallyType sum_type(const Statistic& statistic) const;
  std::size_t share_tallies(TallyType type);
  static void write_bins(const Item& item, const Tallies& tallies, Index first_output,
                         std::span<const OffsetPair> numbers);

  Scalar scalar_;
  std::optional<Index> depth_;
  std::vector<TalliesMaker> makers_;
  std::vector<std::optional<TallyType>> types_;  // Each belongs to a maker. Histograms have none.
  std::vector<Item> items_;
  std::optional<std::size_t> counts_;  // Without a depth, these tallies tell it.
  bool needs_reals_ = false;
  bool needs_wholes_ = false;
};

}  // namespace slab
