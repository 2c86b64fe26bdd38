#pragma once

#include <h5slab.hpp>

#include <string_view>
#include <vector>

namespace h5slab::tools {

struct Slicing {
  std::vector<h5slab_axis> axes;  // One for each axis of the dataset.
  Extents result_shape;           // Without the axes that a single index removed.
};

// Reads NumPy's basic indexing, such as "1::10", "[::2, 5, :]", "-5:", "..., 0" or "0:1e6". As in
// NumPy, a range is cut to the extent, and a single index outside it is an error.
Slicing parse_slicing(std::string_view text, const Extents& shape);

}  // namespace h5slab::tools
