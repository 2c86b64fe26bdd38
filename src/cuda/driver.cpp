#include "cuda/driver.hpp"

#include "cuda/runtime.hpp"

namespace slab {
namespace {

template <class Function>
void find_in_driver(Function*& function, const char* name) {
  void* found = nullptr;
#if CUDART_VERSION >= 12050
  constexpr unsigned kOldestVersion = 12000;
  const cudaError_t status =
      cudaGetDriverEntryPointByVersion(name, &found, kOldestVersion, cudaEnableDefault);
#else
  const cudaError_t status = cudaGetDriverEntryPoint(name, &found, cudaEnableDefault);
#endif
  check_cuda(status == cudaSuccess && found == nullptr ? cudaErrorNotSupported : status,
             "use the NVIDIA driver");
  function = reinterpret_cast<Function*>(found);
}

}  // namespace

const Driver& driver() {
  static const Driver functions = [] {
    Driver found{};
    find_in_driver(found.get_context, "cuCtxGetCurrent");
    find_in_driver(found.set_context, "cuCtxSetCurrent");
    find_in_driver(found.get_primary_context_state, "cuDevicePrimaryCtxGetState");
    find_in_driver(found.get_pointer_attributes, "cuPointerGetAttributes");
    return found;
  }();
  return functions;
}

// The driver and the runtime number their errors alike.
void check_driver(CUresult result, const char* doing) {
  check_cuda(static_cast<cudaError_t>(result), doing);
}

}  // namespace slab
