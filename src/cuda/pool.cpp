#include "cuda/pool.hpp"

#include <map>
#include <mutex>

#include "base/arithmetic.hpp"
#include "base/per_process.hpp"
#include "cuda/runtime.hpp"
#include "engine/device.hpp"

namespace slab {
namespace {

struct DevicePool {
  cudaMemPool_t pool = nullptr;
  cudaStream_t idle_stream = nullptr;  // It only allocates and frees, so waiting for it is free.
};

// Never destroyed: CUDA may be gone by the time static destructors run.
class DevicePools {
 public:
  // The GPU is current.
  DevicePool of(int device) {
    const std::scoped_lock lock(mutex_);
    DevicePool& found = pools_[device];
    if (found.pool == nullptr) found.pool = create(device);
    if (found.idle_stream == nullptr) {
      check_cuda(cudaStreamCreateWithFlags(&found.idle_stream, cudaStreamNonBlocking),
                 "create a stream");
    }
    return found;
  }

 private:
  static cudaMemPool_t create(int device) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, device};
    cudaMemPool_t created = nullptr;
    check_cuda(cudaMemPoolCreate(&created, &properties), "create a memory pool on the GPU");

    // What a read takes by default, and room for the pool's rounding. The rest goes back to the
    // system when a lane is next waited for.
    std::uint64_t kept_nbytes = 1280 * kMiB;
    check_cuda(cudaMemPoolSetAttribute(created, cudaMemPoolAttrReleaseThreshold, &kept_nbytes),
               "cap a memory pool");
    // Or one read could be made to wait for the stream of another, to reuse its memory.
    int may_wait = 0;
    check_cuda(
        cudaMemPoolSetAttribute(created, cudaMemPoolReuseAllowInternalDependencies, &may_wait),
        "set up a memory pool");
    return created;
  }

  std::mutex mutex_;
  std::map<int, DevicePool> pools_;
};

constinit ProcessGlobal<DevicePools> device_pools;

MutableBytes allocate_in_order(int device, cudaStream_t stream, std::size_t nbytes,
                               const char* doing) {
  void* memory = nullptr;
  check_cuda(cudaMallocFromPoolAsync(&memory, nbytes, device_pools.get().of(device).pool, stream),
             doing);
  return {static_cast<Byte*>(memory), nbytes};
}

}  // namespace

PoolMemory::PoolMemory(int device, cudaStream_t stream, std::size_t nbytes, const char* doing)
    : stream_(stream),
      bytes_(allocate_in_order(device, stream, nbytes, doing)),
      hold_(process_gauges().device, nbytes) {}

std::shared_ptr<Byte> allocate_pooled(int device, std::size_t nbytes) {
  check_device_number(device);
  if (nbytes == 0) return nullptr;
  const CurrentDevice current(device);
  auto* const stream = device_pools.get().of(device).idle_stream;
  const auto release = [device, stream, generation = fork_generation()](const PoolMemory* memory) {
    if (generation != fork_generation()) return;  // A forked child cannot use CUDA.
    const CurrentDevice owner(device, std::nothrow);
    delete memory;
    cudaStreamSynchronize(stream);  // Now the pool gives back what it is not to keep.
  };
  const std::shared_ptr<PoolMemory> memory(
      new PoolMemory(device, stream, nbytes, "allocate device memory"), release);
  check_cuda(cudaStreamSynchronize(stream), "allocate device memory");
  return {memory, memory->bytes().data()};
}

}  // namespace slab
