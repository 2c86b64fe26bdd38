#include "query/reduce/vector_tally.hpp"

#include <algorithm>
#include <cmath>

// Highway compiles the rest of this file once for each instruction set. The compiler makes vector
// code of the loops, since the tallies' arithmetic is shared with the GPU.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "query/reduce/vector_tally.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace slab::HWY_NAMESPACE {
namespace {

template <class Tally>
void fill_tallies(TallyPlanes tallies, Index count) {
  for (const TallyWord word : std::bit_cast<TallyPlanes::Words<Tally>>(Tally())) {
    for (Index i = 0; i < count; ++i) tallies.words[i] = word;
    tallies.words += tallies.pitch;
  }
}

// The bodies of the loops are functions, or the compiler would keep their tallies in memory.
template <class Tally, Index StripCount, bool HasKeeps>
HWY_INLINE void add_to_lane(TallyPlanes lanes, const Strip* strips, Index i, Index ordinal) {
  auto tally = lanes.get<Tally>(i);
  if constexpr (StripCount == 4 && std::is_same_v<Tally, SpreadTally>) {
    tally.add_four(strips[0].reals[i], strips[1].reals[i], strips[2].reals[i], strips[3].reals[i]);
  } else {
    for (Index k = 0; k < StripCount; ++k) {
      tally.add(strips[k].at<typename Tally::Number>(i), ordinal);
    }
  }
  if (!HasKeeps || strips->keeps[i] != 0) lanes.put(i, tally);
}

template <class Tally, Index StripCount, bool HasKeeps>
HWY_INLINE void add_to_lanes(TallyPlanes lanes, const Strip* strips) {
  static_assert(StripCount == 1 || !(HasKeeps || Positional<Tally>));
  const Index count = strips->count;
  const Index ordinal = strips->ordinal;
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    add_to_lane<Tally, StripCount, HasKeeps>(lanes, strips, i, ordinal);
  }
}

template <class Tally>
void add_strips(TallyPlanes lanes, Strips strips) {
  if constexpr (!Ordering<Tally>) {  // GCC makes no vector code of a chain of comparisons.
    if (std::ssize(strips) == kStripsPerAdd && std::ranges::none_of(strips, &Strip::has_keeps)) {
      return add_to_lanes<Tally, kStripsPerAdd, false>(lanes, strips.data());
    }
  }
  for (const Strip& strip : strips) {
    if (strip.has_keeps && !kSeesSkipped<Tally>) {
      add_to_lanes<Tally, 1, true>(lanes, &strip);
    } else {
      add_to_lanes<Tally, 1, false>(lanes, &strip);
    }
  }
}

template <class Tally>
HWY_INLINE void settle_one(TallyPlanes lanes, Index i) {
  auto tally = lanes.get<Tally>(i);
  tally.settle();
  lanes.put(i, tally);
}

template <class Tally>
void settle_lanes([[maybe_unused]] TallyPlanes lanes, [[maybe_unused]] Index count) {
  if constexpr (Settling<Tally>) {
#pragma omp simd
    for (Index i = 0; i < count; ++i) settle_one<Tally>(lanes, i);
  }
}

template <class Tally>
HWY_INLINE void merge_one(TallyPlanes into, TallyPlanes from, Index i) {
  auto tally = into.get<Tally>(i);
  tally.merge(from.get<Tally>(i));
  into.put(i, tally);
}

template <class Tally>
void merge_tallies(TallyPlanes into, TallyPlanes from, Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) merge_one<Tally>(into, from, i);
}

template <class Tally>
HWY_INLINE void merge_pair(TallyPlanes tallies, Index i) {
  auto tally = tallies.get<Tally>(2 * i);
  tally.merge(tallies.get<Tally>(2 * i + 1));
  tallies.put(i, tally);
}

template <class Tally>
void merge_pairs(TallyPlanes tallies, Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) merge_pair<Tally>(tallies, i);
}

template <class T, class Number>
HWY_INLINE void take(const Byte* first, const Lanes& lanes, Number* HWY_RESTRICT out) {
  constexpr Index kLeastVectorRun = 8;
  const T* const elements = reinterpret_cast<const T*>(first);
  const Index count = lanes.count;
  const Index run = lanes.run;
  // NOLINTBEGIN(bugprone-signed-char-misuse,cert-str34-c): they are numbers.
  if (run < kLeastVectorRun) {
    for (Index i = 0; i < count; ++i) out[i] = static_cast<Number>(elements[lanes.elements[i]]);
    return;
  }
  if (run == kLeastVectorRun) {  // Steps of a constant length need no setting up.
    for (Index lane = 0; lane < count; lane += kLeastVectorRun) {
      const T* const own = elements + lanes.elements[lane];
#pragma omp simd
      for (Index i = 0; i < kLeastVectorRun; ++i) out[lane + i] = static_cast<Number>(own[i]);
    }
    return;
  }
  for (Index lane = 0; lane < count; lane += run) {
    const T* const own = elements + lanes.elements[lane];
    for (Index i = 0; i < run; ++i) out[lane + i] = static_cast<Number>(own[i]);
  }
  // NOLINTEND(bugprone-signed-char-misuse,cert-str34-c)
}

template <class T>
void take_reals(const Byte* first, const Lanes& lanes, Strip& strip) {
  take<T>(first, lanes, strip.reals.data());
}

template <class T>
void take_wholes(const Byte* first, const Lanes& lanes, Strip& strip) {
  take<T>(first, lanes, strip.wholes.data());
}

void take_magnitudes(const Byte* first, const Lanes& lanes, Strip& strip) {
  for (Index i = 0; i < lanes.count; ++i) {
    const double* const pair = reinterpret_cast<const double*>(first) + 2 * lanes.elements[i];
    strip.reals[i] = std::hypot(pair[0], pair[1]);
  }
}

void skip_reals(Skipping skipping, Strip& strip) {
  const std::uint64_t keeps_nan = skipping.nans ? 0 : 1;
  const std::uint64_t keeps_infinity = skipping.infinities ? 0 : 1;
  const Index count = strip.count;
  if (!strip.has_keeps) strip.keeps.fill(1);
  std::uint64_t keeps_all = 1;
  for (Index i = 0; i < count; ++i) {
    const double x = strip.reals[i];
    const std::uint64_t unless_nan = is_finite(x) ? 1 : keeps_infinity;
    strip.keeps[i] &= is_nan(x) ? keeps_nan : unless_nan;
    keeps_all &= strip.keeps[i];
  }
  strip.has_keeps = keeps_all == 0;
}

void guess_places(const RankGuess& given, const Strip& strip, const std::int32_t* firsts,
                  std::int32_t* HWY_RESTRICT places) {
  const RankGuess guess = given;
  const Index count = strip.count;
#pragma omp simd
  for (Index i = 0; i < count; ++i) places[i] = guess.place_of(strip.reals[i], firsts[i]);
}

template <class Tally>
constexpr TallyLoops kLoopsOf{fill_tallies<Tally>, add_strips<Tally>, settle_lanes<Tally>,
                              merge_tallies<Tally>, merge_pairs<Tally>};

TallyLoops choose_tally_loops(TallyType type) {
  return with_tally(type, []<class Tally>(Tally /*empty*/) { return kLoopsOf<Tally>; });
}

StripLoops choose_strip_loops(Scalar scalar) {
  if (scalar == Scalar::other) return {take_magnitudes, nullptr, skip_reals};
  return with_scalar_type(scalar, []<class T>(T /*zero*/) -> StripLoops {
    if constexpr (std::is_integral_v<T>) {
      return {take_reals<T>, take_wholes<T>, nullptr};
    } else {
      return {take_reals<T>, nullptr, skip_reals};
    }
  });
}

GuessPlaces choose_place_loop() {
  return guess_places;
}

}  // namespace
}  // namespace slab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slab {

HWY_EXPORT(choose_tally_loops);
HWY_EXPORT(choose_strip_loops);
HWY_EXPORT(choose_place_loop);

TallyLoops tally_loops(TallyType type) {
  return HWY_DYNAMIC_DISPATCH(choose_tally_loops)(type);
}

StripLoops strip_loops(Scalar scalar) {
  return HWY_DYNAMIC_DISPATCH(choose_strip_loops)(scalar);
}

GuessPlaces place_loop() {
  return HWY_DYNAMIC_DISPATCH(choose_place_loop)();
}

}  // namespace slab
#endif
