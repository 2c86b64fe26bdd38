#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <new>

namespace slab {

// Makes a GPU current for as long as it lives, and keeps our calls from ending a graph capture of
// another thread. Every CUDA call that needs a context is made within such a scope, on the caller's
// threads and on ours. Afterwards the thread has its capture mode and its context back, or no
// context if it had none.
class DeviceScope {
 public:
  // A thread that is itself capturing still may not wait or allocate: its graph would lack our
  // work.
  explicit DeviceScope(int device);

  // This form ignores errors, and works during any capture. It is for releasing what an earlier
  // scope made.
  DeviceScope(int device, std::nothrow_t /*ignores_errors*/);

  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  CUcontext previous_context_ = nullptr;
  cudaStreamCaptureMode previous_mode_;
};

}  // namespace slab
