// A stand-in takes the place of one of libhdf5's functions. It offers each call to h5slab, makes it
// to libhdf5 if that passes, and counts it. A process can hold several copies of libhdf5, as with
// the wheels of h5py and netCDF4, so each copy has its own stand-ins.
#pragma once

#include <h5slab.h>

#include <array>
#include <string_view>

namespace bindings {

inline constexpr std::array kServedFunctions{"H5Dread", "H5Dread_multi", "H5Dwrite"};

// Takes dlopen's handle for a copy of libhdf5, and one of kServedFunctions. Returns null if there
// are too many copies. It does not call libhdf5, which the program may have yet to set up. Only one
// thread may call it at a time.
void* stand_in_for(void* libhdf5, std::string_view function);

// Returns what dlsym does, and leaves no error behind.
void* find_symbol(void* library, const char* name);

// A tally for each verdict.
using Tallies = std::array<h5slab_tally, H5SLAB_PASSED_PARTIAL + 1>;

// These count from the start of the process.
Tallies read_tallies();
Tallies write_tallies();

}  // namespace bindings
