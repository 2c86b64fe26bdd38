#pragma once

#include <cstdint>

namespace slab::hdf5 {

// The values are those of h5slab_verdict.
enum class Verdict : std::uint8_t {
  served,
  small,
  changing,
  driver,
  layout,
  filter,
  type,
  selection,
  transfer,
  unwritten,
  error,
  library,
  unfiltered,
  partial,
};

// This says what becomes of a call that would gain too little.
enum class SmallCalls : std::uint8_t { pass, serve };

}  // namespace slab::hdf5
