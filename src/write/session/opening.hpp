#pragma once

#include "file/file.hpp"

namespace slab {

// Opens a file in any mode. If this process is writing it, the result shares that Writer, and so
// sees the uncommitted changes. commits.hpp has the calls that end a writable open.
std::shared_ptr<const File> open_file(const std::string& path, const FileOptions& options);

// Each opens bytes that the caller provides, and shares nothing with any other open. `name` is only
// for messages. The second takes any mode, for which an empty file counts as a missing one.
std::shared_ptr<const File> open_bytes_to_read(const std::string& name,
                                               std::shared_ptr<const ByteSource> bytes,
                                               FileOptions options);
std::shared_ptr<const File> open_bytes(const std::string& name, std::unique_ptr<WritableFile> bytes,
                                       FileOptions options);

}  // namespace slab
