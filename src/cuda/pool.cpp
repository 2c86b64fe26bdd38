#include "cuda/pool.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/per_process.hpp"
#include "cuda/device_scope.hpp"
#include "cuda/runtime.hpp"
#include "device/gpus.hpp"
#include "device/memory.hpp"

namespace slab {
namespace {

// The pool keeps what a read takes by default, and room for its own rounding. The rest goes back to
// the system when a staging stream is next waited for.
constexpr std::uint64_t kKeptNbytes = 1280 * kMiB;

// A reduction holds a cell beside its scratch, and by default that is as large.
constexpr std::uint64_t kMostCellNbytes = 1024 * kMiB;

struct DevicePool {
  cudaMemPool_t pool = nullptr;
  std::uint64_t kept_nbytes = kKeptNbytes;
  std::uint64_t cell_nbytes = 0;       // So much of what is kept is for reductions.
  cudaStream_t idle_stream = nullptr;  // It only allocates and frees, so waiting for it is free.
  bool is_open_to_peers = false;
};

// The pools are never destroyed, since CUDA may be gone by the time static destructors run.
class DevicePools {
 public:
  // The GPU must be current.
  DevicePool of(int device) {
    const std::scoped_lock lock(mutex_);
    DevicePool& found = pools_[device];
    if (found.idle_stream == nullptr) {
      check_cuda(cudaStreamCreateWithFlags(&found.idle_stream, cudaStreamNonBlocking),
                 "create a stream");
    }
    if (found.pool == nullptr) found.pool = create(device);
    if (!found.is_open_to_peers) {
      open_to_peers(device, found);
      found.is_open_to_peers = true;
    }
    return found;
  }

  // CUDA counts memory that is in use among what it keeps. Beside a large chunk cache it would keep
  // nothing else, and each call would map its memory anew. The pool must exist.
  void keep_more(int device, std::int64_t nbytes) {
    const std::scoped_lock lock(mutex_);
    raise_threshold(pools_[device], nbytes);
  }

  // The pool must exist.
  void keep_room_for_cell(int device, std::uint64_t nbytes) {
    const std::scoped_lock lock(mutex_);
    DevicePool& found = pools_[device];
    const std::uint64_t room = std::clamp(nbytes, found.cell_nbytes, kMostCellNbytes);
    raise_threshold(found,
                    static_cast<std::int64_t>(room - std::exchange(found.cell_nbytes, room)));
  }

 private:
  static void raise_threshold(DevicePool& of, std::int64_t nbytes) {
    of.kept_nbytes += nbytes;
    cudaMemPoolSetAttribute(of.pool, cudaMemPoolAttrReleaseThreshold, &of.kept_nbytes);
  }

  static cudaMemPool_t create(int device) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, device};
    cudaMemPool_t created = nullptr;
    check_cuda(cudaMemPoolCreate(&created, &properties), "create a memory pool on the GPU");

    std::uint64_t kept_nbytes = kKeptNbytes;
    check_cuda(cudaMemPoolSetAttribute(created, cudaMemPoolAttrReleaseThreshold, &kept_nbytes),
               "cap a memory pool");
    // Otherwise one read could be made to wait for the stream of another, to reuse its memory.
    int may_wait = 0;
    check_cuda(
        cudaMemPoolSetAttribute(created, cudaMemPoolReuseAllowInternalDependencies, &may_wait),
        "set up a memory pool");
    return created;
  }

  // cudaDeviceEnablePeerAccess does not cover pools, so a program that counts on it would fault on
  // our results. CUDA may refuse a peer, as a ninth one over PCIe. A pool that holds memory says so
  // at once, and goes on without that peer; an empty one would fail its next allocation instead.
  static void open_to_peers(int device, const DevicePool& of) {
    const std::vector<int> peers = peers_of(device);
    if (peers.empty()) return;
    void* held = nullptr;
    check_cuda(cudaMallocFromPoolAsync(&held, 1, of.pool, of.idle_stream), "set up a memory pool");
    for (const int peer : peers) {
      const cudaMemAccessDesc access{{cudaMemLocationTypeDevice, peer},
                                     cudaMemAccessFlagsProtReadWrite};
      if (cudaMemPoolSetAccess(of.pool, &access, 1) != cudaSuccess) cudaGetLastError();
    }
    cudaFreeAsync(held, of.idle_stream);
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

// For as long as it lives, the pool keeps `more_nbytes` more.
std::shared_ptr<Byte> allocate_for_any_stream(int device, std::size_t nbytes,
                                              std::int64_t more_nbytes) {
  check_device_number(device);
  if (nbytes == 0) return nullptr;
  const DeviceScope scope(device);
  auto* const stream = device_pools.get().of(device).idle_stream;
  const auto release = [device, stream, more_nbytes,
                        generation = fork_generation()](const PoolMemory* memory) {
    if (generation != fork_generation()) return;  // A forked child cannot use CUDA.
    const DeviceScope owner(device, std::nothrow);
    delete memory;
    if (more_nbytes > 0) device_pools.get().keep_more(device, -more_nbytes);
    cudaStreamSynchronize(stream);  // Now the pool gives back what it is not to keep.
  };
  auto owned = std::make_unique<PoolMemory>(device, stream, nbytes, "allocate device memory");
  if (more_nbytes > 0) device_pools.get().keep_more(device, more_nbytes);
  const std::shared_ptr<PoolMemory> memory(owned.release(), release);
  check_cuda(cudaStreamSynchronize(stream), "allocate device memory");
  return {memory, memory->bytes().data()};
}

}  // namespace

PoolMemory::PoolMemory(int device, cudaStream_t stream, std::size_t nbytes, const char* doing)
    : stream_(stream),
      bytes_(allocate_in_order(device, stream, nbytes, doing)),
      hold_(process_gauges().device, nbytes) {}

std::shared_ptr<Byte> allocate_pooled(int device, std::size_t nbytes) {
  return allocate_for_any_stream(device, nbytes, 0);
}

std::shared_ptr<Byte> allocate_for_cell(int device, std::size_t nbytes) {
  std::shared_ptr<Byte> memory = allocate_pooled(device, nbytes);
  const DeviceScope scope(device);
  if (memory != nullptr) device_pools.get().keep_room_for_cell(device, nbytes);
  return memory;
}

std::shared_ptr<Byte> allocate_for_cache(int device, std::size_t nbytes) {
  return allocate_for_any_stream(device, nbytes, static_cast<std::int64_t>(nbytes));
}

}  // namespace slab
