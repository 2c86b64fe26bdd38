#pragma once

namespace slab {

// A fuzzer cannot guess checksums, though a forger can; and its input never heals with waiting.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
inline constexpr bool kIsFuzzing = true;
#else
inline constexpr bool kIsFuzzing = false;
#endif

}  // namespace slab
