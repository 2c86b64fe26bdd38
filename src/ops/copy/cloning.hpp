// A clone is a copy that libhdf5 makes in one call, within a file. That is several times faster for
// small objects. But libhdf5 does not check what it copies, cannot be cancelled, and has faults
// with references, shared types and dense attributes, so it gets only what is small, plain and
// whole.
#pragma once

#include "ops/copy/job.hpp"

namespace slab {

// Copies `source` to `path`, which starts at the job's top group. Returns false, and has changed
// nothing, if the copy must be made object by object.
bool try_cloning(const CopyJob& job, const Object& source, const std::string& path);

}  // namespace slab
