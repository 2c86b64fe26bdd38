// Finds the values that a writer has declared to stand for no data.
#pragma once

#include "file/dataset.hpp"
#include "read/source_shares.hpp"
#include "read/validity.hpp"

namespace slab {

// Returns the dataset's fill value, if one was set, and that in its attribute "_FillValue". netCDF
// writes only the attribute if filling is turned off.
MissingValues missing_values_of(const Dataset& dataset);

// Returns those of a source, and of each virtual dataset up to `top` if the source's type holds
// them.
MissingValues missing_values_of(const SourceShare& share, const Dataset& top);

}  // namespace slab
