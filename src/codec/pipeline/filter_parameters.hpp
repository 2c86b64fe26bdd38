// When a dataset is created, libhdf5 lets each filter rewrite its parameters: most add the type and
// the chunk shape. What results cannot be given to another dataset as it is.
#pragma once

#include "codec/codec.hpp"

namespace slab {

// The first parameter that is given to ZFP, in its one mode that loses nothing.
inline constexpr std::uint32_t kZfpReversible = 5;

// The parameters that ask for the same encoding in a dataset of any type and chunk shape. Those
// that have this form already stay as they are.
std::vector<std::uint32_t> parameters_as_given(const Filter& filter);

}  // namespace slab
