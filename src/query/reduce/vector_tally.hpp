// The loops that see every reduced element. Their instruction set is chosen at run time, and has no
// say in the results.
#pragma once

#include "base/bytes.hpp"
#include "query/reduce/strip.hpp"
#include "types/number_format.hpp"

namespace slab {

// The tallies of the lanes have the pitch kMaxLanes.
struct TallyLoops {
  void (*fill)(TallyPlanes tallies, Index count);  // It makes them empty.
  void (*add)(TallyWord* lanes, const Strip& strip, Index ordinal);
  void (*settle)(TallyWord* lanes, Index count);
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

// Cuts the real line into equal slots. The first and the last reach to infinity, and the first
// also takes NaN.
struct Slots {
  double origin;
  double scale;
  double last;

  // A greater number never has a lesser slot.
  [[nodiscard]] std::int32_t of(double x) const {
    const double place = (x - origin) * scale;
    const double above = place > 0 ? place : 0;
    return static_cast<std::int32_t>(above < last ? above : last);
  }
};

using FindSlots = void (*)(const Slots& slots, const Strip& strip, std::int32_t* found);
FindSlots slot_loop();

}  // namespace slab
