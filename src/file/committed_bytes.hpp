// Opens the bytes of a file's latest commit, in whichever way its writers allow.
#pragma once

#include "file/options.hpp"
#include "io/live/pinned_file.hpp"

namespace slab {

// If the bytes end in the log of a commit that was not finished, the result shows that commit.
std::shared_ptr<const ByteSource> with_unfinished_commit(std::shared_ptr<const ByteSource> bytes);

// The result is a PinnedFile if the file has a writer of ours, or if the options ask to let writers
// in and that can be done. Otherwise it holds the shared flock that libhdf5's readers take.
// `earlier` is a pin of the same file, or null.
std::shared_ptr<const ByteSource> open_committed_bytes(const std::string& path,
                                                       const FileOptions& options,
                                                       const PinnedFile* earlier = nullptr);

}  // namespace slab
