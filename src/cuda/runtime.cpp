#include "cuda/runtime.hpp"

#include <atomic>

#include "base/per_process.hpp"
#include "engine/device.hpp"

namespace slab {
namespace {

constexpr std::uint64_t kUnused = ~std::uint64_t{0};
constinit std::atomic<std::uint64_t> generation_that_used_cuda = kUnused;

[[noreturn]] void fail_forked() {
  fail(Cause::no_device,
       "no device: this process was forked from one that had used CUDA, which does not survive "
       "that; start it with spawn or exec instead");
}

}  // namespace

void check_cuda(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears it, unless it has broken the context.
  Cause cause = Cause::device_fault;
  if (status == cudaErrorMemoryAllocation) cause = Cause::no_memory;
  if (status == cudaErrorNotSupported) cause = Cause::unsupported;
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorDevicesUnavailable) {
    cause = Cause::no_device;
  }
  fail(cause, "cannot {}: {}", doing, cudaGetErrorString(status));
}

int count_devices() {
  const std::uint64_t used_in = generation_that_used_cuda.load();
  if (used_in != kUnused && used_in != fork_generation()) fail_forked();
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) {
    generation_that_used_cuda = fork_generation();
    return count;
  }
  cudaGetLastError();
  if (status == cudaErrorInitializationError && fork_generation() > 0) fail_forked();
  if (status == cudaErrorInsufficientDriver) {
    fail(Cause::no_device, "no device: there is no NVIDIA driver, or it is too old for CUDA {}",
         CUDART_VERSION / 1000);
  }
  fail(Cause::no_device, "no device: {}", cudaGetErrorString(status));
}

CurrentDevice::CurrentDevice(int device) : device_(device) {
  check_cuda(cudaGetDevice(&previous_), "find the current GPU");
  check_cuda(cudaSetDevice(device), "switch to the buffer's GPU");
}

CurrentDevice::CurrentDevice(int device, std::nothrow_t /*ignores_errors*/) : device_(device) {
  cudaGetDevice(&previous_);
  cudaSetDevice(device);
}

CurrentDevice::~CurrentDevice() {
  if (previous_ != device_) cudaSetDevice(previous_);
}

Event::Event(unsigned flags) {
  check_cuda(cudaEventCreateWithFlags(&event_, flags | cudaEventDisableTiming), "create an event");
}

void Event::record(cudaStream_t stream) const {
  check_cuda(cudaEventRecord(event_, stream), "record an event on the stream");
}

void Event::record_on_callers(void* stream, int device) const {
  auto* const given = static_cast<cudaStream_t>(stream);
  require_not_capturing(given);
  const cudaError_t recorded = cudaEventRecord(event_, given);
  if (recorded == cudaErrorInvalidResourceHandle) {
    cudaGetLastError();
    fail(Cause::bad_argument, "the stream does not belong to GPU {}, which holds the buffer",
         device);
  }
  check_cuda(recorded, "record an event on the stream");
}

void Event::wait() const {
  check_cuda(cudaEventSynchronize(event_), "finish the work on the GPU");
}

void require_not_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  const cudaError_t status = cudaStreamIsCapturing(stream, &capture);
  if (status == cudaErrorStreamCaptureImplicit || capture != cudaStreamCaptureStatusNone) {
    cudaGetLastError();
    fail(Cause::bad_argument,
         "the stream is capturing a graph, and this call cannot be part of one");
  }
  check_cuda(status, "examine the stream");
}

int device_of(const void* memory, std::size_t nbytes) {
  const auto owner = [](const void* byte) {
    cudaPointerAttributes attributes{};
    const cudaError_t status = cudaPointerGetAttributes(&attributes, byte);
    if (status == cudaErrorInitializationError && fork_generation() > 0) fail_forked();
    check_cuda(status, "examine the buffer");
    const bool on_device =
        attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged;
    return on_device ? attributes.device : -1;
  };
  const int device = owner(memory);
  if (device < 0) {
    fail(Cause::bad_argument, "expected a buffer in device memory, found host memory");
  }
  if (nbytes > 1 && owner(static_cast<const Byte*>(memory) + nbytes - 1) != device) {
    fail(Cause::short_buffer, "the buffer is too short: its allocation ends before byte {}",
         nbytes);
  }
  return device;
}

void check_device_source(Bytes source, void* stream) {
  const CurrentDevice current(device_of(source.data(), source.size()));
  require_not_capturing(static_cast<cudaStream_t>(stream));
}

void download(Bytes source, MutableBytes out, void* stream) {
  const CurrentDevice current(device_of(source.data(), 0));
  auto* const queue = static_cast<cudaStream_t>(stream);
  check_cuda(cudaMemcpyAsync(out.data(), source.data(), out.size(), cudaMemcpyDefault, queue),
             "copy from the GPU");
  check_cuda(cudaStreamSynchronize(queue), "finish a copy from the GPU");
}

void check_device_number(int device) {
  const int count = count_devices();
  if (device < 0 || device >= count) {
    fail(Cause::no_device, "no device: expected a GPU from 0 to {}, found {}", count - 1, device);
  }
}

int current_device() {
  count_devices();
  int device = 0;
  check_cuda(cudaGetDevice(&device), "find the current GPU");
  return device;
}

void wait_for_device(int device) {
  check_device_number(device);
  const CurrentDevice current(device);
  check_cuda(cudaDeviceSynchronize(), "finish the work on the GPU");
}

std::function<void()> mark_stream(int device, void* stream) {
  check_device_number(device);
  const CurrentDevice current(device);
  const auto event = std::make_shared<Event>(cudaEventBlockingSync);
  event->record_on_callers(stream, device);
  return [event, device] {
    const CurrentDevice owner(device);
    event->wait();
  };
}

void* allocate_on_device(int device, std::size_t nbytes) {
  check_device_number(device);
  const CurrentDevice current(device);
  void* memory = nullptr;
  check_cuda(cudaMalloc(&memory, nbytes), "allocate device memory");
  return memory;
}

void free_on_device(void* memory) {
  count_devices();
  const CurrentDevice current(device_of(memory, 0));
  check_cuda(cudaFree(memory), "free device memory");
}

void copy_with_device(void* to, const void* from, std::size_t nbytes) {
  count_devices();
  check_cuda(cudaMemcpy(to, from, nbytes, cudaMemcpyDefault), "copy to or from the GPU");
  check_cuda(cudaStreamSynchronize(nullptr), "finish a copy to or from the GPU");
}

}  // namespace slab
