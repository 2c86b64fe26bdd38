// Filter 6 stores each number's distance from the chunk's minimum, in as few bits as the greatest
// needs. Floats are first rounded to a number of decimals. The format specification only names the
// filter, so we follow libhdf5's H5Zscaleoffset.c.
#pragma once

#include <cmath>
#include <optional>

#include "codec/codec.hpp"

namespace slab {

// A chunk starts with its bits per number, the size of its minimum, and the minimum.
inline constexpr std::size_t kScaleOffsetHeaderNbytes = 21;

struct ScaleOffsetParameters {
  static constexpr std::size_t kCount = 20;
  static constexpr std::uint32_t kDecimals = 0;
  static constexpr std::uint32_t kIntegers = 2;

  std::uint32_t method;
  std::int32_t factor;  // This counts the decimals of a float, or the bits of an integer.
  std::uint32_t count;
  std::uint32_t is_float;
  std::uint32_t nbytes;
  std::uint32_t is_signed;
  std::uint32_t is_big_endian;
  std::uint32_t has_fill;
  std::uint64_t fill;

  // Returns nothing unless the filter has all its parameters.
  static std::optional<ScaleOffsetParameters> of(const Filter& filter) {
    if (filter.parameters.size() != kCount) return std::nullopt;
    return load<ScaleOffsetParameters>(reinterpret_cast<const Byte*>(filter.parameters.data()));
  }

  [[nodiscard]] bool method_suits_type() const {
    return std::has_single_bit(nbytes) && nbytes <= 8 &&
           (is_float != 0 ? method == kDecimals && nbytes >= 4 : method == kIntegers);
  }

  // Returns ten to the power of the decimals, as exact as the type's own arithmetic gives it.
  [[nodiscard]] double scale() const {
    return nbytes == 4 ? std::pow(10.0F, static_cast<float>(factor)) : std::pow(10.0, factor);
  }
};

// Returns whether the filter rounds floats, as opposed to packing integers.
bool scale_offset_is_lossy(const Filter& filter);

// This is the filter's Codec::encode. It gives libhdf5's bytes wherever those keep the values.
// Where libhdf5 would spoil them, it takes more bits than were asked for, or else declines.
Bytes encode_scale_offset(const Filter& filter, Bytes in, MutableBytes out);

// Returns whether libhdf5's own encoder would do as well with this chunk.
bool libhdf5_can_scale(const Filter& filter, Bytes chunk);

}  // namespace slab
