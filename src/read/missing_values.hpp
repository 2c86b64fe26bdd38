// Finds the values that a writer has declared to stand for no data.
#pragma once

#include "file/dataset.hpp"
#include "read/validity.hpp"

namespace slab {

// Returns the dataset's fill value, if one was set, and that in its attribute "_FillValue". netCDF
// writes only the attribute if filling is turned off.
MissingValues missing_values_of(const Dataset& dataset);

// Returns those of a source, and those of the virtual dataset that the source's type can hold.
MissingValues missing_values_of(const Dataset& source, const Dataset& virtual_dataset);

}  // namespace slab
