#include "codec/filter_parameters.hpp"

#include <algorithm>
#include <cmath>

namespace slab {
namespace {

FilterParameters zfp_mode_with(std::uint32_t mode, double number) {
  const auto bits = std::bit_cast<std::uint64_t>(number);
  return {mode, 0, static_cast<std::uint32_t>(bits), static_cast<std::uint32_t>(bits >> 32)};
}

}  // namespace

// A user gives at most three. Stored, they follow the version and the element's size.
FilterParameters bitshuffle_as_given(const FilterParameters& stored) {
  if (stored.size() <= 3) return stored;
  if (stored.size() == 4) return {stored[3], 0};  // It has no compression.
  return {stored.begin() + 3, stored.end()};
}

// The rank, the type and the chunk's lengths go before the error bounds, which are nine numbers or
// none. A single length takes two numbers.
FilterParameters sz_as_given(const FilterParameters& stored) {
  constexpr Index kBoundCount = 9;
  if (stored.empty() || stored[0] < 1 || stored[0] > 5) return stored;
  const Index prefix = 2 + std::max(stored[0], 2U);
  if (std::ssize(stored) != prefix && std::ssize(stored) != prefix + kBoundCount) return stored;
  return {stored.begin() + prefix, stored.end()};
}

// The first parameter has the rank, the type and the way of marking missing values, the second the
// mode and the quality, and the chunk's lengths follow.
FilterParameters sperr_as_given(const FilterParameters& stored) {
  if (stored.size() < 4) return stored;
  const std::uint32_t missing = stored[0] >> 6 & 0xFU;
  return missing == 0 ? FilterParameters{stored[1]} : FilterParameters{stored[1], missing};
}

// Four numbers describe the image. Of the nine that a user may give, the first two are by default
// its bits per sample and its components, and the others 0.
FilterParameters jpeg_ls_as_given(const FilterParameters& stored) {
  if (stored.size() != 13) return stored;
  const FilterParameters given(stored.begin() + 4, stored.end());
  return given == FilterParameters{8 * stored[0], stored[1], 0, 0, 0, 0, 0, 0, 0}
             ? FilterParameters()
             : given;
}

// The parameters are a version, and then the header of a ZFP stream: 32 bits of magic, 52 for the
// array's type and shape, and 12 for the mode. If those are all ones, 52 more have its four limits.
FilterParameters zfp_as_given(const FilterParameters& stored) {
  constexpr std::uint32_t kMagic = 'z' | 'f' << 8 | 'p' << 16;
  constexpr int kLeastExponent = -1074;
  if (stored.size() < 4 || stored[0] <= kZfpReversible || (stored[1] & 0xFFFFFFU) != kMagic) {
    return stored;
  }
  const double values_per_block = 4U << 2 * (stored[2] >> 2 & 3U);
  const std::uint32_t mode = stored[3] >> 20;
  if (mode < 2048) return zfp_mode_with(kZfpRate, (mode + 1) / values_per_block);
  if (mode < 2176) return {kZfpPrecision, 0, mode - 2047};
  if (mode == 2176) return {kZfpReversible};
  if (mode < 4095) {
    return zfp_mode_with(kZfpAccuracy,
                         std::ldexp(1, static_cast<int>(mode) - 2177 + kLeastExponent));
  }
  if (stored.size() < 6) return stored;
  const std::uint64_t limits = stored[4] | std::uint64_t{stored[5]} << 32;
  const auto field = [&](int at, int bits) {
    return static_cast<std::uint32_t>(limits >> at) & ((1U << bits) - 1);
  };
  const std::uint32_t least_bits = field(0, 15) + 1;
  const std::uint32_t most_bits = field(15, 15) + 1;
  const std::uint32_t precision = field(30, 7) + 1;
  const int exponent = static_cast<int>(field(37, 15)) - 16495;
  if (least_bits == most_bits && precision == 64 && exponent == kLeastExponent) {
    return zfp_mode_with(kZfpRate, most_bits / values_per_block);
  }
  return {kZfpExpert, 0, least_bits, most_bits, precision, static_cast<std::uint32_t>(exponent)};
}

bool zfp_is_lossy(const Filter& filter) {
  const FilterParameters given = zfp_as_given(filter.parameters);
  return given.empty() || given[0] != kZfpReversible;
}

bool scale_offset_is_lossy(const Filter& filter) {
  return filter.parameter_or(0, 0) != ScaleOffsetParameters::kIntegers;
}

}  // namespace slab
