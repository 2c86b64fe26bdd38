#pragma once

#include <vector>

#include "write/session/writer.hpp"

namespace slab {

// Chooses filters for a new dataset of `type` that is to hold the model's values unchanged. They
// are the model's, unless one may round, does not suit the type, or lacks its plugin. Then they are
// shuffle and deflate.
std::vector<Filter> filters_like(const Pipeline& model, const Datatype& type, Writer& writer);

}  // namespace slab
