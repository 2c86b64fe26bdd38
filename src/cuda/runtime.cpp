#include "cuda/runtime.hpp"

#include <array>
#include <atomic>
#include <cstring>

#include "base/per_process.hpp"
#include "cuda/device_scope.hpp"
#include "cuda/driver.hpp"
#include "device/device.hpp"

namespace slab {
namespace {

constexpr std::uint64_t kUnused = ~std::uint64_t{0};
constinit std::atomic<std::uint64_t> generation_that_used_cuda = kUnused;

[[noreturn]] void fail_forked() {
  fail(Cause::no_device,
       "no device: this process was forked from one that had used CUDA, which does not survive "
       "that; start it with spawn or exec instead");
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

// None for host memory. The runtime's query would make a context on the current GPU.
std::optional<int> owner_of(const void* byte) {
  std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  unsigned type = 0;
  unsigned is_managed = 0;
  int device = 0;
  std::array<void*, names.size()> values{&type, &is_managed, &device};
  check_driver(driver().get_pointer_attributes(names.size(), names.data(), values.data(),
                                               reinterpret_cast<CUdeviceptr>(byte)),
               "examine the buffer");
  return type == CU_MEMORYTYPE_DEVICE || is_managed != 0 ? std::optional(device) : std::nullopt;
}

bool can_reach(int from, int to) {
  int answer = 0;
  check_cuda(cudaDeviceCanAccessPeer(&answer, from, to), "find peer GPUs");
  return answer != 0;
}

void wait_for_default_stream(int device) {
  const DeviceScope scope(device);
  const Event marked;
  if (is_capturing(nullptr)) return wait_for_device(device);  // Using it would end the capture.
  marked.record(nullptr);
  marked.wait();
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

void require_not_capturing(cudaStream_t stream) {
  if (!is_capturing(stream)) return;
  if (stream == nullptr || stream == cudaStreamLegacy) {
    fail(Cause::bad_argument,
         "CUDA forbids the default stream while a blocking stream is capturing a graph; give "
         "another");
  }
  fail(Cause::bad_argument, "the stream is capturing a graph, and this call cannot be part of one");
}

int device_of(const void* memory, std::size_t nbytes) {
  const std::optional<int> device = owner_of(memory);
  if (!device) fail(Cause::bad_argument, "expected a buffer in device memory, found host memory");
  if (nbytes > 1 && owner_of(static_cast<const Byte*>(memory) + nbytes - 1) != device) {
    fail(Cause::short_buffer, "the buffer is too short: its allocation ends before byte {}",
         nbytes);
  }
  return *device;
}

std::vector<int> peers_of(int device) {
  std::vector<int> peers;
  for (int peer = count_devices() - 1; peer >= 0; --peer) {
    if (peer != device && can_reach(peer, device)) peers.push_back(peer);
  }
  return peers;
}

void check_device_source(Bytes source, void* stream) {
  const DeviceScope scope(device_of(source.data(), source.size()));
  require_not_capturing(static_cast<cudaStream_t>(stream));
}

void download(Bytes source, MutableBytes out, void* stream) {
  const DeviceScope scope(device_of(source.data(), 0));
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

std::function<void()> mark_stream(int device, void* stream) {
  check_device_number(device);
  const DeviceScope scope(device);
  const auto destroy = [device, generation = fork_generation()](const Event* event) {
    if (generation != fork_generation()) return;  // A forked child cannot use CUDA.
    const DeviceScope owner(device, std::nothrow);
    delete event;
  };
  const std::shared_ptr<Event> event(new Event(cudaEventBlockingSync), destroy);
  event->record_on_callers(stream, device);
  return [event, device] {
    const DeviceScope owner(device, std::nothrow);
    event->wait();
  };
}

void* allocate_on_device(int device, std::size_t nbytes) {
  check_device_number(device);
  const DeviceScope scope(device);
  void* memory = nullptr;
  check_cuda(cudaMalloc(&memory, nbytes), "allocate device memory");
  return memory;
}

void free_on_device(void* memory) {
  count_devices();
  const DeviceScope scope(device_of(memory, 0), std::nothrow);
  check_cuda(cudaFree(memory), "free device memory");
}

void copy_with_device(void* to, const void* from, std::size_t nbytes) {
  count_devices();
  const std::optional<int> source = owner_of(from);
  const std::optional<int> target = owner_of(to);
  if (!source && !target) return void(std::memcpy(to, from, nbytes));
  if (source) wait_for_default_stream(*source);
  if (target && target != source) wait_for_default_stream(*target);

  // cudaMemcpy would hold on to the default stream, and end a capture that began meanwhile.
  const DeviceScope scope(source ? *source : *target);
  require_not_capturing(cudaStreamPerThread);
  check_cuda(cudaMemcpyAsync(to, from, nbytes, cudaMemcpyDefault, cudaStreamPerThread),
             "copy to or from the GPU");
  check_cuda(cudaStreamSynchronize(cudaStreamPerThread), "finish a copy to or from the GPU");
}

}  // namespace slab
