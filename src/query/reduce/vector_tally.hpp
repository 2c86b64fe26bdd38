// The loops that see every reduced element. Their instruction set is chosen at run time, and has no
// say in the results.
#pragma once

#include <algorithm>

#include "base/bytes.hpp"
#include "query/reduce/strip.hpp"
#include "types/number_format.hpp"

namespace slab {

struct TallyLoops {
  void (*fill)(TallyPlanes tallies, Index count);  // It makes them empty.
  void (*add)(TallyPlanes lanes, Strips strips);
  void (*settle)(TallyPlanes lanes, Index count);
  void (*merge)(TallyPlanes into, TallyPlanes from, Index count);

  // Makes `count` tallies, each from two neighbours of those that were there.
  void (*merge_pairs)(TallyPlanes tallies, Index count);
};

TallyLoops tally_loops(TallyType type);

struct StripLoops {
  // These two fill an array of the strip from the elements, which are aligned.
  void (*take_reals)(const Byte* first, const Lanes& lanes, Strip& strip);
  void (*take_wholes)(const Byte* first, const Lanes& lanes, Strip& strip);

  // Clears the keeps of the reals that are skipped. If the strip had none, it sets the others.
  void (*skip)(Skipping skipping, Strip& strip);
};

// Scalar::other stands for pairs of doubles, of which the magnitudes are taken.
StripLoops strip_loops(Scalar scalar);

// Guesses ranks among edges that are evenly spaced, up to their rounding. It cuts each bin into
// 2^bits slots, and no edge lies more than `margin` slots from where it should.
struct RankGuess {
  double origin;
  double scale;
  double least;
  double greatest;
  int bits;
  std::int32_t margin;

  // A greater number never has a lesser slot, and NaN has the least.
  [[nodiscard]] std::int32_t slot_of(double x) const {
    return static_cast<std::int32_t>(std::min(greatest, std::max(least, (x - origin) * scale)));
  }

  // Returns `first` plus the rank. Near an edge the bits are inverted, and it may be one too great.
  [[nodiscard]] std::int32_t place_of(double x, std::int32_t first) const {
    const std::int32_t slot = slot_of(x) + margin;
    const bool is_near_edge = (slot & ((1 << bits) - 1)) <= 2 * margin;
    return (first + (slot >> bits)) ^ -static_cast<std::int32_t>(is_near_edge);
  }
};

using GuessPlaces = void (*)(const RankGuess& guess, const Strip& strip, const std::int32_t* firsts,
                             std::int32_t* places);
GuessPlaces place_loop();

}  // namespace slab
