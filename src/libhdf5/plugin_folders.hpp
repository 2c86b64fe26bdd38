// Finds the plugins of the Python package hdf5plugin, so that they need no HDF5_PLUGIN_PATH.
#pragma once

#include <filesystem>
#include <vector>

namespace slab {

// The folder counts from now on, also in forked children. Any thread may call this.
void add_plugin_folder(const std::filesystem::path& folder);

// Returns the folders to search, some of which may not exist: those that were added, the latest
// first; that of the Python environment in which h5slab is installed, if `library_folder` lies in
// one; and those of the environments on the PATH.
std::vector<std::filesystem::path> plugin_folders(const std::filesystem::path& library_folder);

}  // namespace slab
