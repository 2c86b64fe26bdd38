#pragma once

#include <cstdint>

namespace slab {

// Whether libhdf5 has the filter without loading a plugin.
bool is_filter_loaded(std::uint16_t id);

// Whether libhdf5 has the filter, if need be from a plugin that it loads now.
bool load_filter(std::uint16_t id);

}  // namespace slab
