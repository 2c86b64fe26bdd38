#pragma once

#include "select/shape.hpp"
#include "types/number_conversion.hpp"

namespace slab {

enum class StringPadding : std::uint8_t { null_terminated, null_padded, space_padded };

// A step turns one part of a source element into one part of a target element. It is plain data,
// which the CUDA kernels take as well. A member that is marked with some kinds of step is set only
// for those.
struct ConversionStep {
  enum class Kind : std::uint8_t {
    copy,
    swap,
    cast,    // Converts between Scalar types, by clamp_cast.
    number,  // Converts between any numbers, by NumberConverter.
    text,
    enumeration,
    clear,  // Zeroes the spare bits of what the step before has written.
  };

  Kind kind;
  Index from_offset;
  Index to_offset;
  Index from_size;
  Index to_size;
  Index repeats = 1;  // This counts the items of an array, which follow one another on both sides.

  NumberFormat from{};  // cast, number
  NumberFormat to{};
  Scalar from_scalar{};  // cast
  Scalar to_scalar{};
  ConversionRules rules{};       // number
  StringPadding from_padding{};  // text
  StringPadding to_padding{};
  bool may_fill_target = false;  // text; the text may then leave no room for a terminator
  std::size_t table = 0;         // enumeration, clear
};

}  // namespace slab
