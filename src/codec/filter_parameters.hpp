// When a dataset is created, libhdf5 lets each filter rewrite its parameters: most add the type and
// the chunk shape. What the file stores can therefore not be given to another dataset as it is.
//
// Each function `..._as_given` takes a filter's stored parameters, and returns those that a user
// would give for the same encoding. It returns parameters of any other form unchanged.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "codec/codec.hpp"

namespace slab {

using FilterParameters = std::vector<std::uint32_t>;

// Does that job for a filter whose first `Count` parameters are the user's.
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

}  // namespace slab
