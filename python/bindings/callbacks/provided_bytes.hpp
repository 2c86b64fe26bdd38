// Python's objects as the bytes of a file. The library uses them on any thread.
#pragma once

#include "conversions.hpp"

namespace bindings {

// The result borrows the buffer, and any thread may drop it.
std::shared_ptr<const Memory> borrow_for_any_thread(nb::handle buffer);

// `source` is an ObjectSource, which h5slab/_files/file_objects.py describes.
std::shared_ptr<h5slab::Source> wrap_object_source(nb::handle source);

}  // namespace bindings
