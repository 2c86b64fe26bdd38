// Finds the files that a file points to, and decides whether they may be read.
#pragma once

#include <memory>

#include "file/file.hpp"

namespace slab {

// This ends the message of each refusal.
inline constexpr std::string_view kHowToAllowOtherFiles =
    "set the option other_files to \"any\" (--other-files any) if that is what you want";

// Fails as "forbidden" if the options say to follow no other file.
void require_may_follow(const File& from, std::string_view name);

// Looks where libhdf5 does: at an absolute name, then for the rest of the name in the folders that
// `prefix_variable` lists, beside `from`, and in the working folder. A remote file looks beside its
// URL. The input of a join is opened at its path alone, whatever the option other_files says.
std::shared_ptr<const File> open_linked_file(const File& from, const std::string& name,
                                             const char* prefix_variable = "HDF5_EXT_PREFIX");

// Looks for raw data on the disk where libhdf5 does: under HDF5_EXTFILE_PREFIX, or in the working
// folder. Then it looks beside the file, which is where raw data lies after both were moved.
std::filesystem::path find_raw_data(const File& from, const std::string& name);

// Returns the path or the URL of raw data. Fails as "forbidden" unless the options allow it. Any
// file can be named, so a file from a stranger could otherwise pass off the user's secrets as its
// data. If links led to `from`, the data must not be hidden as seen from `led_from` either, which
// is the file that the user opened.
std::string allowed_raw_place(const File& from, const std::string& name,
                              const std::filesystem::path* led_from = nullptr);

std::unique_ptr<ByteSource> open_raw_data(const FileOptions& options, const std::string& place);

}  // namespace slab
