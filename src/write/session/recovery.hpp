// Deals with the traces that an earlier writer has left in a file.
#pragma once

#include <string>

#include "io/commit/commit_file.hpp"

namespace slab {

// Fails unless the file is sound, and no other writer is at work on it. The one change that it
// makes is to finish a commit that a writer died in, and only if a lock shows that the writer is
// gone.
FoundState state_to_update(WritableFile& disk);

// Does the same for a file that is to be replaced, which may hold anything.
FoundState state_to_replace(WritableFile& disk);

// Returns whether the file is empty, or was so until a writer died in its first commit.
bool holds_nothing(const WritableFile& disk);

// Finishes the commit that a writer died in, or else cuts off what it wrote after its last one.
// Returns whether there was anything to do. Fails, and changes nothing, unless the file is sound.
bool recover_file(const std::string& path);

}  // namespace slab
