// Values on a GPU, in the hands of a caller whose streams we do not know.
#pragma once

#include <memory>

#include "values/column.hpp"

namespace slab {

// The same column. The last to let go of it waits for the GPU's queued work, and only then can the
// memory be reused. One that is in host memory, or is part of a address one, comes back as it is.
std::shared_ptr<const Column> with_wait_on_release(std::shared_ptr<const Column> column);

// Lets go of a column whose users we have waited for. It waits no more, unless others still hold
// it.
void release_without_wait(std::shared_ptr<const Column> column);

}  // namespace slab
