#pragma once

#include <cstddef>

#include "base/bytes.hpp"
#include "select/pattern.hpp"

namespace slab {

// A GatherSource says where a row of elements is read. Byte b of element i is at
//
//     data + (pairs ? pairs[i].chunk : i) * step + b * byte_step
//
// Plain data has a byte step of 1. Shuffled data holds byte 0 of every element, then byte 1 and so
// on, so its byte step is the length of such a plane. A step of 0 repeats one value.
struct GatherSource {
  const Byte* data;
  std::ptrdiff_t step;
  std::ptrdiff_t byte_step = 1;
  const OffsetPair* pairs = nullptr;

  [[nodiscard]] constexpr const Byte* element(Index i) const {
    return data + (pairs != nullptr ? pairs[i].chunk : i) * step;
  }
  [[nodiscard]] constexpr GatherSource from_element(Index i) const {
    return pairs != nullptr ? GatherSource{data, step, byte_step, pairs + i}
                            : GatherSource{data + i * step, step, byte_step};
  }
  [[nodiscard]] constexpr GatherSource from_byte(std::ptrdiff_t b) const {
    return {data + b * byte_step, step, byte_step, pairs};
  }
};

// A GatherTarget says where a row of elements is written. Element i is at
//
//     data + (pairs ? pairs[i].memory : i) * step
struct GatherTarget {
  Byte* data;
  std::ptrdiff_t step;
  const OffsetPair* pairs = nullptr;

  [[nodiscard]] constexpr Byte* element(Index i) const {
    return data + (pairs != nullptr ? pairs[i].memory : i) * step;
  }
  [[nodiscard]] constexpr GatherTarget from_element(Index i) const {
    return pairs != nullptr ? GatherTarget{data, step, pairs + i}
                            : GatherTarget{data + i * step, step};
  }
  [[nodiscard]] constexpr GatherTarget from_byte(std::ptrdiff_t b) const {
    return {data + b, step, pairs};
  }
};

enum class Swap : bool { no, yes };

}  // namespace slab
