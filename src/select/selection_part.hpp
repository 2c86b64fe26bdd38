// These functions take parts of a selection by ordinal. `shape` is that of the selection's
// space, and the ordinal must be less than the selection's size.
#pragma once

#include "select/selection.hpp"

namespace slab {

// Returns the coordinates of the element of this ordinal.
Shape selected_element(const Selection& selection, Coordinates shape, Index ordinal);

Shape sizes_of(const Product& product);

// Returns at most `most` coordinates from the `first`th on. Where it can, it ends with a chunk.
AxisSelection axis_part(const AxisSelection& axis, Index chunk_extent, Index first, Index most);

// Selects the element of ordinal `first` and as many after it as suits, up to `max_size`. The part
// of a product is a product: some coordinates of one axis, with all that the later axes select.
// Where it can, it ends with a chunk, so that the next part does not decode that chunk again.
Selection selection_part(const Selection& selection, Coordinates shape, Coordinates chunk_shape,
                         Index first, Index max_size);

}  // namespace slab
