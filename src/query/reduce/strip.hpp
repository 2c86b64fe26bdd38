// The host reduces a cell in strips. A strip has a number for each of up to 256 lanes, and each
// lane has a tally of its own, so that the work on a strip is one loop of vector code. After a pass
// of some strips, each lane's tally is merged into that of its output.
#pragma once

#include <array>
#include <bit>
#include <span>

#include "device/tallies.hpp"

namespace slab {

inline constexpr Index kMaxLanes = 256;

template <class T>
using PerLane = std::array<T, kMaxLanes>;

// Says where each lane lies, counted from the first.
struct Lanes {
  Index count;
  Index run;              // So many lanes in a row have neighbouring elements.
  Index group;            // Each so many in a row share their output. It is a power of two.
  bool are_groups_dense;  // Group i has output i.
  bool has_whole_ordinals;
  PerLane<Index> elements;
  PerLane<Index> outputs;
  // They count the places on the axes that are reduced: of the whole selection, or of the cell.
  PerLane<Index> ordinals;

  // Returns whether lane i has output i, and ordinal 0.
  [[nodiscard]] bool have_own_outputs() const { return group == 1 && are_groups_dense; }
};

// Only those arrays are filled that the tallies need.
struct alignas(64) Strip {
  PerLane<double> reals;
  PerLane<std::uint64_t> wholes;
  PerLane<std::uint64_t> keeps;  // It has 0 for a number that is skipped, and otherwise 1.
  Index count;
  Index ordinal;  // The lanes' ordinals count from this one.
  bool has_keeps;

  template <class Number>
  [[nodiscard]] Number at(Index lane) const {
    if constexpr (std::is_floating_point_v<Number>) {
      return reals[lane];
    } else {
      return static_cast<Number>(wholes[lane]);
    }
  }
};

// Strips are added so many at a time, so that a tally stays in registers from one to the next. Only
// the last add of a pass may have fewer.
inline constexpr Index kStripsPerAdd = 4;
static_assert(kAddsPerSettling % kStripsPerAdd == 0);

using Strips = std::span<const Strip>;

// Planes that lie a multiple of 4 KiB apart would make loads wait for unrelated stores.
inline constexpr Index kLanePitch = kMaxLanes + 24;

using TallyWord = std::uint64_t;

// Shows tallies whose first words lie together, then their second words, and so on.
struct TallyPlanes {
  TallyWord* words;
  Index pitch;

  template <class Tally>
  using Words = std::array<TallyWord, sizeof(Tally) / sizeof(TallyWord)>;

  [[nodiscard]] TallyPlanes from(Index first) const { return {words + first, pitch}; }

  template <class Tally>
  [[nodiscard]] Tally get(Index i) const {
    Words<Tally> own;
    for (Index k = 0; k < std::ssize(own); ++k) own[k] = words[k * pitch + i];
    return std::bit_cast<Tally>(own);
  }

  template <class Tally>
  void put(Index i, const Tally& tally) const {
    const auto own = std::bit_cast<Words<Tally>>(tally);
    for (Index k = 0; k < std::ssize(own); ++k) words[k * pitch + i] = own[k];
  }
};

}  // namespace slab
