// What a file holds if its writer died during a commit.
#pragma once

#include "base/function_ref.hpp"
#include "io/commit/commit_log.hpp"

namespace slab {

// The log of a commit that was not finished. Bytes that the superblock counts as part of the file
// are never taken for one, so a dataset's contents cannot pose as a log.
std::optional<CommitLog> find_unfinished_commit(const ByteSource& file);

// Fails unless the objects, their indexes and their chunks are sound within the first `nbytes`.
void require_self_contained(const ByteSource& source, std::uint64_t nbytes);

// Clears the flags by which the superblock says that the file is open for writing. `write` gets the
// changed bytes, if any.
void mark_as_closed(const ByteSource& file, FunctionRef<void(std::uint64_t offset, Bytes)> write);

}  // namespace slab
