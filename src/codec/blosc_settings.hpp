// The filters Blosc and Blosc2 keep their settings in the same places. Their plugins fill in the
// first four parameters, and the user gives the next three.
#pragma once

#include "codec/codec.hpp"

namespace slab {

struct BloscSettings {
  static constexpr std::uint32_t kMostLevel = 9;

  explicit BloscSettings(const Filter& filter)
      : item_nbytes(filter.parameter_or(2, 0)),
        level(filter.parameter_or(4, 5)),
        shuffle(filter.parameter_or(5, 1)),
        compressor(filter.parameter_or(6, 0)) {}

  std::uint32_t item_nbytes;  // It is 0 where libhdf5 gave the filter no turn to fill it in.
  std::uint32_t level;
  std::uint32_t shuffle;  // 0 is none, 1 is of bytes, and 2 of bits. Blosc2 has more.
  std::uint32_t compressor;
};

}  // namespace slab
