#pragma once

#include <functional>
#include <h5slab.hpp>

namespace h5slab::tools {

// The HDF5 tools show a string's padding, and the other two drop it.
enum class OutputFormat : std::uint8_t { text, npy, hdf5_tools };

// The native form of `stored`, with what the format cannot hold replaced by what it can.
Type output_type(const Type& stored, OutputFormat format);

// Whether it is or holds, at any depth, a type that is wanted.
bool holds(const Type& type, const std::function<bool(const h5slab_type_info&)>& is_wanted);
bool holds_references(const Type& type);

// How h5py stores a complex number: two packed floats of one type, r and i.
bool is_complex_pair(const Type& type);

}  // namespace h5slab::tools
