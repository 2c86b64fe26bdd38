#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace slab {

// Returns whether libhdf5 has the filter without loading a plugin.
bool is_filter_loaded(std::uint16_t id);

// Returns whether libhdf5 has the filter, if need be from a plugin that is loaded now.
bool load_filter(std::uint16_t id);

// Registers a stand-in. A stand-in lends a filter's number and name to a new dataset. It cannot
// run, and never counts as loaded. It stays until the real filter takes its place, since
// H5Zunregister flushes every open file, which damages those that keep their free space.
void register_stand_in(std::uint16_t id, const std::string& name);

// This H5Z_func_t always fails.
std::size_t refuse_to_filter(unsigned flags, std::size_t parameter_count,
                             const unsigned* parameters, std::size_t nbytes, std::size_t* capacity,
                             void** buffer);

}  // namespace slab
