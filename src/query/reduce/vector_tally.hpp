// The loops that see every reduced element. Their instruction set is chosen at run time, and has no
// say in the results.
#pragma once

#include "base/bytes.hpp"
#include "query/reduce/strip.hpp"
#include "types/number_format.hpp"

namespace slab {

struct TallyLoops {
  void (*fill)(TallyPlanes tallies, Index count);  // It makes them empty.
  void (*add)(TallyPlanes lanes, const Strip& strip, Index ordinal);
  void (*settle)(TallyPlanes lanes, Index count);
  void (*merge)(TallyPlanes into, TallyPlanes from, Index count);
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
    const double place = (x - origin) * scale;
    const double above = place > least ? place : least;
    return static_cast<std::int32_t>(above < greatest ? above : greatest);
  }

  // Returns the rank. Near an edge it is negated, and may be one too great.
  [[nodiscard]] std::int32_t rank_of(double x) const {
    const std::int32_t slot = slot_of(x);
    const std::int32_t rank = (slot + margin) >> bits;
    return rank == (slot - margin - 1) >> bits ? rank : -rank;
  }
};

using GuessRanks = void (*)(const RankGuess& guess, const Strip& strip, std::int32_t* ranks);
GuessRanks rank_loop();

}  // namespace slab
