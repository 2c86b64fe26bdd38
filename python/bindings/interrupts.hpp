// Lets Ctrl-C end any call that waits for a server, at no cost to the calls that do not.
#pragma once

#include "bindings.hpp"

namespace bindings {

// For h5slab_set_interrupt_check. It runs the signals' handlers, and keeps what one raises.
int is_interrupted() noexcept;

// Raises what was kept, if this is the thread that it was meant for. Returns whether an exception
// is now pending, which must come out in place of the library's error.
bool raise_interruption();

}  // namespace bindings
