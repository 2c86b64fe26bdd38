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
};

}  // namespace slab::hdf5
