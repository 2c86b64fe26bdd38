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

  template <class Number>
  [[nodiscard]] constexpr Number number_at(Index at) const {
    return with_scalar_type(scalar, [&](auto zero) {
      return static_cast<Number>(reinterpret_cast<const decltype(zero)*>(data)[at]);
    });
  }

  // `x` is the number that lies there.
  [[nodiscard]] constexpr bool keeps(Index at, double x) const {
    return (validity == nullptr || (validity[at / 32] >> (at % 32) & 1U) != 0) && skipping.keeps(x);
  }

  template <class Tally>
  [[nodiscard]] constexpr Tally tally_of(Share share) const {
    const Index first = kept.offset_of(share.output);
    Tally tally;
    for (Index ordinal = share.number, added = 0; ordinal < reduced.size; ordinal += shares) {
      const Index at = first + reduced.offset_of(ordinal);
      const auto x = number_at<typename Tally::Number>(at);
      if (!keeps(at, static_cast<double>(x)) && !kSeesSkipped<Tally>) continue;
      tally.add(x, ordinal);
      if (++added % kAddsPerSettling != 0) continue;
      if constexpr (Settling<Tally>) tally.settle();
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
