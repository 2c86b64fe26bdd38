// Cuts a selection into numbered boxes, which is the form in which two selections are intersected.
#pragma once

#include "select/numbered_box.hpp"
#include "select/selection.hpp"

namespace slab {

using BoxVisitor = FunctionRef<void(const NumberedBox&)>;

// Each visits boxes that together hold the selection's elements, with their ordinals. Evenly spaced
// list entries and spans share a box.
void for_each_box(const Product& product, BoxVisitor visit);
void for_each_box(const Region& region, BoxVisitor visit);

// Returns the same selection, as a product if it is a region that one box can hold. Files store
// many regular hyperslabs as lists of blocks.
Selection simplified(const Selection& selection);

// Returns the region of a product of forward slices, or a region itself.
RegionPtr region_of(const Selection& selection);

}  // namespace slab
