// Finds the validity masks that must go along with a table. Without them, the missing values of its
// copy would pass for numbers. Each function takes the files' turns itself.
#pragma once

#include "query/validity_masks.hpp"

namespace slab {

// Returns the masks of any object, however it was reached. A group's column is a table by itself.
MaskDatasets masks_to_copy(const Object& table);

// Returns whether `path` leads from `group` to a dataset with the same bits as `mask`.
bool holds_same_mask(const Object& group, std::string_view path, const Dataset& mask);

// Returns the group at `path`, if that holds nothing but masks that the group `source` holds too.
// That is what the copy of a table leaves there.
std::optional<Object> find_copied_masks(const Object& source, const Object& group,
                                        std::string_view path);

}  // namespace slab
