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

// It can fail only until it has first succeeded.
const Driver& driver();

// As check_cuda.
void check_driver(CUresult result, const char* doing);

}  // namespace slab
