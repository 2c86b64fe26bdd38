#include "cuda/device_scope.hpp"

#include "cuda/driver.hpp"
#include "cuda/runtime.hpp"
#include "device/gpus.hpp"

namespace slab {
namespace {

CUcontext current_context() {
  CUcontext context = nullptr;
  check_driver(driver().get_context(&context), "find the current GPU");
  return context;
}

// This needs a context, so call it after switching to the GPU.
cudaStreamCaptureMode exchange_capture_mode(cudaStreamCaptureMode mode) {
  cudaThreadExchangeStreamCaptureMode(&mode);
  return mode;
}

}  // namespace

DeviceScope::DeviceScope(int device) : previous_context_(current_context()) {
  check_cuda(cudaSetDevice(device), "switch to the buffer's GPU");
  previous_mode_ = exchange_capture_mode(cudaStreamCaptureModeThreadLocal);
  if (previous_mode_ == cudaStreamCaptureModeRelaxed) exchange_capture_mode(previous_mode_);
}

DeviceScope::DeviceScope(int device, std::nothrow_t /*ignores_errors*/) {
  driver().get_context(&previous_context_);
  cudaSetDevice(device);
  previous_mode_ = exchange_capture_mode(cudaStreamCaptureModeRelaxed);
}

// Going back by cudaSetDevice would make a context on GPU 0, for a thread that had none.
DeviceScope::~DeviceScope() {
  exchange_capture_mode(previous_mode_);
  driver().set_context(previous_context_);
}

// For a thread without a context, the runtime would name the GPU of its latest scope.
int current_device() {
  count_devices();
  int device = 0;
  if (current_context() != nullptr) check_cuda(cudaGetDevice(&device), "find the current GPU");
  return device;
}

}  // namespace slab
