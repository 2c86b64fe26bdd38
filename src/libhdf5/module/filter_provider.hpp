#pragma once

#include "libhdf5/module.hpp"

namespace slab {

// The module's entry point sets this.
extern ModuleHost module_host;

// Makes the filter available to libhdf5, and returns whether that succeeded. If libhdf5 has not
// loaded it and we can encode it, libhdf5 gets our codec; otherwise a plugin is looked for. libhdf5
// needs the filter to shrink a dataset, and to filter variable-length data.
bool provide_filter(const Filter& filter);

// Does that with libhdf5's own filter or a plugin, for what our codec cannot do.
bool provide_plugin(std::uint16_t id);

}  // namespace slab
