#pragma once

#include "base/function_ref.hpp"

namespace slab {

// Runs a few system calls to their end, even if this process is stopped or killed meanwhile, and
// returns the result. `steps` must not throw, allocate or wait. They run in a short-lived process
// that shares this one's memory and descriptors, or here if the system gives none.
bool run_unstoppably(FunctionRef<bool()> steps);

}  // namespace slab
