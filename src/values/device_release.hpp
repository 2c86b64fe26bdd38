// Releasing values on a GPU safely. A caller may still have work queued on them, on streams that we
// do not know, so their memory can be reused only after a wait for the whole GPU.
#pragma once

#include <memory>

#include "values/column.hpp"

namespace slab {

// Returns a pointer to the same column, whose last owner waits for the GPU before it frees the
// memory. A column in host memory, or a part of one that waits already, comes back as it is.
std::shared_ptr<const Column> with_wait_on_release(std::shared_ptr<const Column> column);

// Lets go of a column whose users we have waited for already. If others still hold it, the last of
// them waits as usual.
void release_without_wait(std::shared_ptr<const Column> column);

}  // namespace slab
