// When a dataset is created, libhdf5 lets each filter rewrite its parameters: most add the type and
// the chunk shape. What the file stores can therefore not be given to another dataset as it is.
//
// Each function `..._as_given` takes a filter's stored parameters, and returns those that a user
// would give for the same encoding. It returns parameters of any other form unchanged.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "codec/codec.hpp"

namespace slab {

// A user's first parameter for ZFP is one of these modes. Only the last loses nothing.
inline constexpr std::uint32_t kZfpRate = 1;
inline constexpr std::uint32_t kZfpPrecision = 2;
inline constexpr std::uint32_t kZfpAccuracy = 3;
inline constexpr std::uint32_t kZfpExpert = 4;
inline constexpr std::uint32_t kZfpReversible = 5;

// Takes out what was added, for a filter whose first `Count` parameters are the user's.
template <std::ptrdiff_t Count>
FilterParameters leading_parameters(const FilterParameters& stored) {
  return {stored.begin(), stored.begin() + std::min(std::ssize(stored), Count)};
}

FilterParameters bitshuffle_as_given(const FilterParameters& stored);
FilterParameters sz_as_given(const FilterParameters& stored);
FilterParameters sperr_as_given(const FilterParameters& stored);
FilterParameters jpeg_ls_as_given(const FilterParameters& stored);
FilterParameters zfp_as_given(const FilterParameters& stored);

// Returns false only for ZFP's reversible mode.
bool zfp_is_lossy(const Filter& filter);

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

}  // namespace slab
