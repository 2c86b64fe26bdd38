#include "query/vector_scan.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "simd/gather.hpp"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "query/vector_scan.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace slab::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
auto load_lanes(D d, const Byte* data, Index i) {
  return hn::LoadU(d, reinterpret_cast<const hn::TFromD<D>*>(data + i * sizeof(hn::TFromD<D>)));
}

// Both kernels take a multiple of kMaskWordBits numbers.
template <class T>
void mark_words(const Numbers& numbers, T low, T high, MaskWord* mask) {
  const hn::CappedTag<T, kMaskWordBits> d;
  const auto lanes = static_cast<Index>(hn::Lanes(d));
  const auto lows = hn::Set(d, low);
  const auto highs = hn::Set(d, high);
  const auto [scalar, data, count] = numbers;
  for (Index first = 0; first < count; first += kMaskWordBits) {
    MaskWord word = 0;
    for (Index i = 0; i < kMaskWordBits; i += lanes) {
      const auto values = load_lanes(d, data, first + i);
      MaskWord bits = 0;
      if constexpr (std::is_floating_point_v<T>) {
        hn::StoreMaskBits(d, hn::And(hn::Le(lows, values), hn::Le(values, highs)),
                          reinterpret_cast<Byte*>(&bits));
      } else {
        hn::StoreMaskBits(d, hn::Not(hn::Or(hn::Lt(values, lows), hn::Lt(highs, values))),
                          reinterpret_cast<Byte*>(&bits));
      }
      word |= bits << i;
    }
    *mask++ = word;
  }
}

template <class T>
void include_words(const Numbers& numbers, Extremes& extremes) {
  using Limits = std::numeric_limits<T>;
  const hn::CappedTag<T, kMaskWordBits> d;
  const std::size_t lanes = hn::Lanes(d);
  auto least = hn::Set(d, Limits::has_infinity ? Limits::infinity() : Limits::max());
  auto greatest = hn::Set(d, Limits::has_infinity ? static_cast<T>(-kInfinity) : Limits::min());
  std::size_t nan_count = 0;  // NOLINT(misc-const-correctness): floats change it.
  for (Index i = 0; i < numbers.count; i += static_cast<Index>(lanes)) {
    const auto values = load_lanes(d, numbers.data, i);
    if constexpr (std::is_floating_point_v<T>) {  // Min and Max leave open what a NaN does.
      least = hn::IfThenElse(hn::Lt(values, least), values, least);
      greatest = hn::IfThenElse(hn::Lt(greatest, values), values, greatest);
      nan_count += hn::CountTrue(d, hn::IsNaN(values));
    } else {
      least = hn::Min(least, values);
      greatest = hn::Max(greatest, values);
    }
  }
  std::array<T, 2 * kMaskWordBits> both;
  hn::StoreU(least, d, both.data());
  hn::StoreU(greatest, d, both.data() + lanes);
  T min = both[0];
  T max = both[lanes];
  for (std::size_t i = 1; i < lanes; ++i) {
    min = std::min(min, both[i]);
    max = std::max(max, both[lanes + i]);
  }
  extremes.min = std::min<ExactNumber>(extremes.min, min);
  extremes.max = std::max<ExactNumber>(extremes.max, max);
  extremes.nan_count += static_cast<Index>(nan_count);
}

void mark_kernel(const Numbers& numbers, ExactNumber low, ExactNumber high, MaskWord* mask) {
  with_scalar_type(numbers.scalar, [&]<class T>(T /*zero*/) {
    mark_words(numbers, static_cast<T>(low), static_cast<T>(high), mask);
  });
}

void include_kernel(const Numbers& numbers, Extremes& extremes) {
  with_scalar_type(numbers.scalar,
                   [&]<class T>(T /*zero*/) { include_words<T>(numbers, extremes); });
}

}  // namespace
}  // namespace slab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slab {
namespace {

// Cuts the numbers into whole words, and a last word that is filled up with the first number.
struct Words {
  explicit Words(const Numbers& numbers)
      : rest(numbers.count % kMaskWordBits),
        whole{numbers.scalar, numbers.data, numbers.count - rest} {
    if (rest == 0) return;
    const Index size = with_scalar_type(numbers.scalar, [](auto zero) { return sizeof zero; });
    gather({numbers.data, 0}, {padded.data(), size}, kMaskWordBits, size);
    std::memcpy(padded.data(), numbers.data + whole.count * size, rest * size);
  }

  [[nodiscard]] Numbers last() const { return {whole.scalar, padded.data(), kMaskWordBits}; }

  Index rest;
  Numbers whole;
  std::array<Byte, kMaskWordBits * sizeof(std::uint64_t)> padded;
};

}  // namespace

HWY_EXPORT(mark_kernel);
HWY_EXPORT(include_kernel);

void mark_within(const Numbers& numbers, ExactNumber low, ExactNumber high, MaskWord* mask) {
  const Words words(numbers);
  HWY_DYNAMIC_DISPATCH(mark_kernel)(words.whole, low, high, mask);
  if (words.rest == 0) return;
  MaskWord* const last = mask + numbers.count / kMaskWordBits;
  HWY_DYNAMIC_DISPATCH(mark_kernel)(words.last(), low, high, last);
  *last &= (MaskWord{1} << words.rest) - 1;
}

void include_numbers(const Numbers& numbers, Extremes& extremes) {
  const Words words(numbers);
  if (words.whole.count > 0) HWY_DYNAMIC_DISPATCH(include_kernel)(words.whole, extremes);
  if (words.rest == 0) return;
  HWY_DYNAMIC_DISPATCH(include_kernel)(words.last(), extremes);
  if (std::isnan(numbers[0])) extremes.nan_count -= kMaskWordBits - words.rest;
}

}  // namespace slab
#endif
