#pragma once

#include <hdf5.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace slab {

// Gives the folders that may hold hdf5plugin's plugins. It is called only if they are needed.
using PluginFolders = std::vector<std::filesystem::path> (*)();

// Registers the filter in place of any other with its number, and returns whether that succeeded.
bool register_filter(H5Z_class2_t filter);

// Returns whether libhdf5 has the filter without loading a plugin.
bool is_filter_loaded(std::uint16_t id);

// Returns whether libhdf5 has the filter, if need be from a plugin that is loaded now.
bool load_filter(std::uint16_t id, PluginFolders folders);

// Gives libhdf5 one of hdf5plugin's plugins in place of what it has, and returns whether there is
// one.
bool load_unlinked_plugin(std::uint16_t id, PluginFolders folders);

// Registers a stand-in. A stand-in lends a filter's number and name to a new dataset. It cannot
// run, and never counts as loaded. It stays until the real filter takes its place, since
// H5Zunregister flushes every open file, which damages those that keep their free space.
void register_stand_in(std::uint16_t id, const std::string& name);

// This H5Z_func_t always fails.
std::size_t refuse_to_filter(unsigned flags, std::size_t parameter_count,
                             const unsigned* parameters, std::size_t nbytes, std::size_t* capacity,
                             void** buffer);

}  // namespace slab
