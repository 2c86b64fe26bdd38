#pragma once

#include "base/bytes.hpp"

namespace slab {

// Maps new memory that is about to be filled, by one system call in place of a fault for each page.
// Returns `bytes`.
MutableBytes with_pages_present(MutableBytes bytes);

}  // namespace slab
