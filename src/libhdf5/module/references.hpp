// We hold references as the file stores them. libhdf5 keeps general ones in another form in memory,
// so they pass through it as opaque bytes, with a conversion that only copies.
#pragma once

#include "libhdf5/module.hpp"
#include "libhdf5/module/calls.hpp"

namespace slab {

Id general_reference_type(Index stored_nbytes, bool is_in_memory);

// Fills `element` with a stored reference to `target`, or to a region or an attribute of it.
// `region` is a space with a selection, or negative.
void write_reference(hid_t target, ReferenceKind kind, hid_t region,
                     const std::optional<std::string>& attribute, MutableBytes element);

}  // namespace slab
