// Has libhdf5 write random virtual datasets of ints, and compares reads of them with its own.
#pragma once

#include "support/random_dataset.hpp"

namespace test {

inline constexpr int kVirtualFill = -1;

// Writes "x" into the file at `path`, and its sources there or beside it. Its mappings may overlap,
// have strides, change the shape, and lead to sources that are virtual, short or missing. Or they
// are unlimited, with sources that are unlimited or numbered. Returns all of its values.
std::vector<int> write_random_virtual(Random& random, const std::string& path);

// Opens "x" so that missing sources read as the fill value, as in libhdf5.
h5slab::Dataset open_filling(const std::string& path, std::size_t device_cache_nbytes = 0);

// Reads a dataset with these values under random selections, in the file and in memory.
void check_virtual(Random& random, const h5slab::Dataset& dataset, const std::vector<int>& values,
                   const Reader& read);

}  // namespace test
