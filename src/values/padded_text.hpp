#pragma once

#include "values/column.hpp"

namespace slab {

// Returns a copy of fixed-size strings with nothing but NULs after their text. It lies on the same
// GPU as they do, or like them on the host.
Column padded_with_nuls(const Column& strings);

}  // namespace slab
