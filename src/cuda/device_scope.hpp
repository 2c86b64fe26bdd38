#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <new>

namespace slab {

// Every call that needs a context is made within one of these, on the caller's threads and on ours.
// It makes a GPU current, and keeps our calls from ending a graph capture of another thread.
// Afterwards the thread has its capture mode and its context back, or no context if it had none.
class DeviceScope {
 public:
  // A thread that is itself capturing still may not wait or allocate: its graph would lack our
  // work.
  explicit DeviceScope(int device);

  // For letting go of what an earlier scope made, which must work during any capture.
  DeviceScope(int device, std::nothrow_t /*ignores_errors*/);

  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  CUcontext previous_context_ = nullptr;
  cudaStreamCaptureMode previous_mode_;
};

}  // namespace slab
