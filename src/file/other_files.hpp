// Files that a file points to: where they are looked for, and whether they may be read.
#pragma once

#include <memory>
#include <span>

#include "file/dataset.hpp"
#include "format/dataset/external_files_message.hpp"

namespace slab {

// Fails as "forbidden" if the options say to follow no other file.
void require_may_follow(const File& from, std::string_view name);

// Looks where libhdf5 does: at an absolute name, then for the rest of the name in the folders that
// `prefix_variable` lists, beside `from`, and in the working folder.
std::shared_ptr<const File> open_linked_file(const File& from, const std::string& name,
                                             const char* prefix_variable = "HDF5_EXT_PREFIX");

// Where libhdf5 would look for this raw data: under HDF5_EXTFILE_PREFIX, or in the working folder.
std::filesystem::path libhdf5_raw_path(const File& from, const std::string& name);

// Fails as "forbidden" unless the options allow reading raw data from there. Any file can be named,
// so a file from a stranger could otherwise pass off the user's secrets as its data.
std::filesystem::path allowed_raw_path(const File& from, const std::filesystem::path& path);

// The same, and a link into a hidden folder does not make the raw data there any less hidden.
std::filesystem::path allowed_raw_path(const Object& dataset, const std::filesystem::path& path);

// The segments as one run of bytes. A segment that its file is too short for ends in zeros.
std::unique_ptr<ByteSource> open_external_storage(const Object& dataset,
                                                  std::span<const ExternalSegment> segments);

// For what puts elements into a new file, which may be passed on. Both fail as "forbidden" if bytes
// of another file than the one that the user opened would go along, unless the options allow any.
void require_may_embed_object(const Object& object);
void require_may_embed_elements(const Dataset& dataset);

}  // namespace slab
