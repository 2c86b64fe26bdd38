#pragma once

#include <h5slab.hpp>

namespace h5slab::tools {

enum class OutputFormat : std::uint8_t { text, npy };

// The native form of `stored`, with what the format cannot hold replaced by what it can.
Type output_type(const Type& stored, OutputFormat format);

}  // namespace h5slab::tools
