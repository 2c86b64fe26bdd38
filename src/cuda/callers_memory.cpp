#include "cuda/callers_memory.hpp"

#include <array>
#include <cstring>
#include <optional>

#include "base/error.hpp"
#include "cuda/device_scope.hpp"
#include "cuda/driver.hpp"
#include "cuda/runtime.hpp"
#include "device/copy.hpp"
#include "device/gpus.hpp"
#include "device/memory.hpp"

namespace slab {
namespace {

// Returns none for host memory. The runtime's query would make a context on the current GPU.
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

void wait_for_default_stream(int device) {
  const DeviceScope scope(device);
  const Event marked;
  if (is_capturing(nullptr)) return wait_for_device(device);  // Using it would end the capture.
  marked.record(nullptr);
  marked.wait();
}

}  // namespace

int device_of(const void* memory, std::size_t nbytes) {
  const std::optional<int> device = owner_of(memory);
  if (!device) fail(Cause::bad_argument, "expected a buffer in device memory, found host memory");
  if (nbytes > 1 && owner_of(static_cast<const Byte*>(memory) + nbytes - 1) != device) {
    fail(Cause::short_buffer, "the buffer is too short: its allocation ends before byte {}",
         nbytes);
  }
  return *device;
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
