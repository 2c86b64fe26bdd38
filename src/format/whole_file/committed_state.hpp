// These functions serve to recover a file whose writer died.
#pragma once

#include "base/function_ref.hpp"
#include "io/commit/commit_log.hpp"

namespace slab {

// Returns the log of a commit that was not finished, if there is one. Bytes that the superblock
// counts as part of the file are never taken for one, so a dataset's contents cannot pose as a log.
std::optional<CommitLog> find_unfinished_commit(const ByteSource& file);

// Fails unless the file's objects, their indexes and their chunks are sound within the first
// `nbytes`.
void require_self_contained(const ByteSource& source, std::uint64_t nbytes);

// Format specification II.A, "Format Signature and Superblock".
// Clears the flags by which the superblock says that the file is open for writing. `write` gets the
// changed bytes, if any.
void mark_as_closed(const ByteSource& file, FunctionRef<void(std::uint64_t offset, Bytes)> write);

}  // namespace slab
