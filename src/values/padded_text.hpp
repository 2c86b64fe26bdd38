#pragma once

#include "values/column.hpp"

namespace slab {

// Strings of a fixed size with nothing but NULs after their text, on the same side as these.
Column padded_with_nuls(const Column& strings);

}  // namespace slab
