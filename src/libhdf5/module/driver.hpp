// Through this file driver, libhdf5 sees the bytes that our parser sees.
#pragma once

#include "libhdf5/module.hpp"
#include "libhdf5/module/calls.hpp"
#include "libhdf5/module/deferred_error_file.hpp"

namespace slab {

// Returns file access properties for writing to `file`, which must outlive all opened with them.
// If the driver `places_metadata`, it does so in blocks of the file's `metadata_block_nbytes`.
Id access_for_writing(DeferredErrorFile& file, bool places_metadata);

}  // namespace slab
