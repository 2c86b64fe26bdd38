// A new file may be passed on, so whatever copies into one asks here first. A file from a stranger
// could otherwise have the user's own data embedded in it.
#pragma once

#include "file/dataset.hpp"

namespace slab {

// Both fail as "forbidden" if bytes of another file than the one that the user opened would go
// along, unless the options allow any.
void require_may_embed_object(const Object& object);
void require_may_embed_elements(const Dataset& dataset);

}  // namespace slab
