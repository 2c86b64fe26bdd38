#include "cuda/runtime.hpp"

#include <atomic>

#include "base/error.hpp"
#include "base/per_process.hpp"
#include "device/gpus.hpp"

namespace slab {
namespace {

constexpr std::uint64_t kUnused = ~std::uint64_t{0};
constinit std::atomic<std::uint64_t> generation_that_used_cuda = kUnused;

[[noreturn]] void fail_forked() {
  fail(Cause::no_device,
       "no device: this process was forked from one that had used CUDA, which does not survive "
       "that; start it with spawn or exec instead");
}

bool can_reach(int from, int to) {
  int answer = 0;
  check_cuda(cudaDeviceCanAccessPeer(&answer, from, to), "find peer GPUs");
  return answer != 0;
}

}  // namespace

void check_cuda(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears it, unless it has broken the context.
  if (status == cudaErrorInitializationError && fork_generation() > 0) fail_forked();
  if (status == cudaErrorStreamCaptureUnsupported) {
    fail(Cause::bad_argument,
         "this thread is capturing a graph, and this call cannot be part of one");
  }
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

Stream::Stream() {
  check_cuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "create a stream");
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

// The default stream counts as capturing while any stream that synchronises with it is.
bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  const cudaError_t status = cudaStreamIsCapturing(stream, &capture);
  if (status == cudaErrorStreamCaptureImplicit) {
    cudaGetLastError();
    return true;
  }
  check_cuda(status, "examine the stream");
  return capture != cudaStreamCaptureStatusNone;
}

void require_not_capturing(cudaStream_t stream) {
  if (!is_capturing(stream)) return;
  if (stream == nullptr || stream == cudaStreamLegacy) {
    fail(Cause::bad_argument,
         "CUDA forbids the default stream while a blocking stream is capturing a graph; give "
         "another");
  }
  fail(Cause::bad_argument, "the stream is capturing a graph, and this call cannot be part of one");
}

std::vector<int> peers_of(int device) {
  std::vector<int> peers;
  for (int peer = count_devices() - 1; peer >= 0; --peer) {
    if (peer != device && can_reach(peer, device)) peers.push_back(peer);
  }
  return peers;
}

void check_device_number(int device) {
  const int count = count_devices();
  if (device < 0 || device >= count) {
    fail(Cause::no_device, "no device: expected a GPU from 0 to {}, found {}", count - 1, device);
  }
}

}  // namespace slab
