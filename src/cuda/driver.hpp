// The few calls that we need of CUDA's driver: they touch a context without making one, which the
// runtime cannot do. They are looked up by name, so that the library loads without a driver.
#pragma once

#include <cuda.h>

namespace slab {

struct Driver {
  decltype(&cuCtxGetCurrent) get_context;
  decltype(&cuCtxSetCurrent) set_context;
  decltype(&cuDevicePrimaryCtxGetState) get_primary_context_state;
  decltype(&cuPointerGetAttributes) get_pointer_attributes;
};

// Looks the functions up on first use. Once it has succeeded, it never fails.
const Driver& driver();

// Does what check_cuda() does, for a result of the driver.
void check_driver(CUresult result, const char* doing);

}  // namespace slab
