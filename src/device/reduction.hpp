// Reduces a dense box of numbers in GPU memory, as each thread of the kernels does it.
#pragma once

#include <array>
#include <span>

#include "base/bytes.hpp"
#include "device/tallies.hpp"
#include "types/number_format.hpp"

namespace slab {

struct DeviceTarget;

// Some axes of a box, the innermost first. Neighbours have been joined.
struct BoxAxes {
  struct Axis {
    Index count;
    Index step;
  };

  std::array<Axis, kMaxRank / 2> axes{};
  int rank = 0;
  Index size = 1;

  // Adds an axis around those so far.
  constexpr void enclose(Index count, Index step) {
    size *= count;
    if (rank > 0 && axes[rank - 1].count * axes[rank - 1].step == step) {
      axes[rank - 1].count *= count;
    } else if (count > 1) {
      axes[rank++] = {count, step};
    }
  }

  // Returns the offset of their `i`th combination. A GPU divides far faster in 32 bits.
  [[nodiscard]] constexpr Index offset_of(Index i) const {
    Index offset = 0;
    for (int k = 0; k + 1 < rank; ++k) {
      const Index outer = size >> 32 != 0 ? i / axes[k].count
                                          : static_cast<std::uint32_t>(i) /
                                                static_cast<std::uint32_t>(axes[k].count);
      offset += (i - outer * axes[k].count) * axes[k].step;
      i = outer;
    }
    return rank == 0 ? 0 : offset + i * axes[rank - 1].step;
  }
};

// The box has an output for each combination of its kept axes. `shares` threads work on each, and
// take its numbers by turns.
struct ReducedBox {
  const Byte* data;
  Scalar scalar;
  const std::uint32_t* validity;  // It is null unless invalid elements are skipped.
  Skipping skipping;
  bool has_booleans = false;  // Any byte but 0 then counts as 1.
  BoxAxes kept{};
  BoxAxes reduced{};
  Index shares = 1;

  struct Share {
    Index output;
    Index number;
  };

  [[nodiscard]] constexpr Index thread_count() const { return kept.size * shares; }

  // Neighbouring threads get neighbouring elements.
  [[nodiscard]] constexpr Share share_of(Index thread) const {
    if (kept.rank > 0 && kept.axes[0].step == 1) return {thread % kept.size, thread / kept.size};
    return {thread / shares, thread % shares};
  }

  // Memory reaches its full rate only with several loads of each thread in flight.
  static constexpr int kBunchSize = 8;
  static_assert(kAddsPerSettling % kBunchSize == 0);

  // These are the next numbers of a share.
  template <class Number>
  struct Bunch {
    std::array<Number, kBunchSize> numbers;
    std::array<bool, kBunchSize> exists;
    std::array<bool, kBunchSize> is_kept;
  };

  [[nodiscard]] constexpr Index bunch_step() const { return kBunchSize * shares; }

  // `first` is the offset of the output's elements, and `ordinal` that of the bunch's first number.
  template <class Number>
  [[nodiscard]] constexpr Bunch<Number> bunch_at(Index first, Index ordinal) const {
    Bunch<Number> bunch{};
    std::array<Index, kBunchSize> at{};
    for (int k = 0; k < kBunchSize; ++k) {
      bunch.exists[k] = ordinal + k * shares < reduced.size;
      at[k] = first + reduced.offset_of(bunch.exists[k] ? ordinal + k * shares : ordinal);
    }
    with_scalar_type(scalar, [&](auto zero) {
      for (int k = 0; k < kBunchSize; ++k) {
        bunch.numbers[k] =
            static_cast<Number>(reinterpret_cast<const decltype(zero)*>(data)[at[k]]);
      }
    });
    for (int k = 0; k < kBunchSize; ++k) {
      if (has_booleans && bunch.numbers[k] != 0) bunch.numbers[k] = 1;
      const bool is_valid = validity == nullptr || (validity[at[k] / 32] >> (at[k] % 32) & 1U) != 0;
      bunch.is_kept[k] =
          bunch.exists[k] && is_valid && skipping.keeps(static_cast<double>(bunch.numbers[k]));
    }
    return bunch;
  }

  template <class Tally>
  [[nodiscard]] constexpr Tally tally_of(Share share) const {
    const Index first = kept.offset_of(share.output);
    Tally tally;
    for (Index ordinal = share.number, seen = 0; ordinal < reduced.size; ordinal += bunch_step()) {
      const auto bunch = bunch_at<typename Tally::Number>(first, ordinal);
      for (int k = 0; k < kBunchSize; ++k) {
        const bool is_shown = kSeesSkipped<Tally> ? bunch.exists[k] : bunch.is_kept[k];
        if (is_shown) tally.add(bunch.numbers[k], ordinal + k * shares);
      }
      seen += kBunchSize;
      if constexpr (Settling<Tally>) {
        if (seen % kAddsPerSettling == 0) tally.settle();
      }
    }
    return tally;
  }
};

// Returns the bin of a number, or -1. There is one edge more than bins, and the last bin includes
// its upper edge.
constexpr Index find_bin(const double* edges, Index bin_count, double x) {
  if (is_nan(x) || x < edges[0] || x > edges[bin_count]) return -1;
  Index bin = 0;
  for (Index end = bin_count; end - bin > 1;) {
    const Index middle = (bin + end) / 2;
    (edges[middle] <= x ? bin : end) = middle;
  }
  return bin;
}

// cuda/ implements these two. They choose the box's shares, fill host memory, and block.

// `tallies` has room for one of this type for each output.
void tally_on_device(const DeviceTarget& target, ReducedBox box, TallyType type,
                     MutableBytes tallies);

// `counts` has room for the bins of each output in turn.
void count_bins_on_device(const DeviceTarget& target, ReducedBox box, std::span<const double> edges,
                          std::span<Index> counts);

}  // namespace slab
