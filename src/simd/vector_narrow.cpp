#include "simd/vector_narrow.hpp"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/vector_narrow.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace slab::HWY_NAMESPACE {
namespace {

// It has no branch and only 32-bit words, so the compiler makes vector code of it.
bool narrow_kernel(const Byte* HWY_RESTRICT doubles, Byte* HWY_RESTRICT floats, Index count) {
  using Word = std::uint32_t;
  constexpr Word kSign = 0x80000000;
  constexpr Word kBiasGap = (1023 - 127) << 20;  // These three are as in a double's high word.
  constexpr Word kOneBinade = 1 << 20;
  constexpr Word kInfinite = 0x7ff << 20;
  const auto mask_if = [](bool condition) { return 0 - static_cast<Word>(condition); };
  Word unusual = 0;
  for (Index i = 0; i < count; ++i) {
    const Word low = load<Word>(doubles + 8 * i);
    const Word high = load<Word>(doubles + 8 * i + 4);
    const Word magnitude = high & ~kSign;
    const Word rebased = magnitude - kBiasGap;
    const Word is_normal = mask_if(rebased - kOneBinade < 253 * kOneBinade);
    const Word is_special = mask_if(magnitude >= kInfinite);
    const Word rounded = (rebased << 3 | low >> 29) + (low >> 28 & 1);
    const Word special = 0x7f800000 | mask_if(((magnitude ^ kInfinite) | low) != 0) >> 1;
    store<Word>(floats + 4 * i, (high & kSign) | (rounded & is_normal) | (special & is_special));
    unusual |= (magnitude | low) & ~(is_normal | is_special);
  }
  return unusual == 0;
}

}  // namespace
}  // namespace slab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slab {

HWY_EXPORT(narrow_kernel);

bool narrow_rounding_away(const Byte* doubles, Byte* floats, Index count) {
  return HWY_DYNAMIC_DISPATCH(narrow_kernel)(doubles, floats, count);
}

}  // namespace slab
#endif
