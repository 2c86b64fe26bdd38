// Stands in for CUDA's runtime and driver, with the rules that NVIDIA's manuals give for contexts,
// graph captures and peers. Device memory is host memory, and kernels.cpp has host functions in
// place of kernels. Those, and work that is queued behind them, run as late as they can: when
// something waits for them, or has asked a few times.
//
// GPUs 0 and 1 are peers. GPU 2 could be one, but is refused. GPU 3 is alone.

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name,readability-named-parameter):
// the names are CUDA's.

struct CUctx_st {
  bool is_active = false;
  std::set<int> reaches{};
};

struct CUstream_st {
  int device;
  bool is_blocking;
  std::vector<std::function<void()>> queue{};
  std::optional<std::thread::id> capturer{};  // Always in the global mode.
  bool is_invalidated = false;
  int queries = 0;

  void run() {
    for (const auto& work : std::exchange(queue, {})) work();
  }
};

struct CUevent_st {
  int device;
  CUstream_st* stream = nullptr;
};

struct CUmemPoolHandle_st {
  int device;
  std::set<int> peers{};
  int allocations = 0;
  std::uint64_t kept_nbytes = 0;
};

namespace {

constexpr int kGpus = 4;
constexpr int kRefusedGpu = 2;
constexpr int kLoneGpu = 3;
constexpr int kQueriesUntilDone = 12;

struct Allocation {
  std::vector<char> bytes;
  int device;  // -1 for pinned memory.
  cudaMemPool_t pool;
};

// Nothing is ever freed, so a late access finds poison rather than a crash.
struct Machine {
  std::mutex mutex;
  std::array<CUctx_st, kGpus> contexts;
  std::list<CUstream_st> streams;
  std::map<std::pair<int, cudaStream_t>, cudaStream_t> default_streams;
  std::list<CUevent_st> events;
  std::list<CUmemPoolHandle_st> pools;
  std::map<const char*, Allocation, std::greater<>> memory;
};

Machine& machine() {
  static auto* const only = new Machine;
  return *only;
}

thread_local CUcontext bound_context = nullptr;
thread_local int chosen_device = 0;
thread_local cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;

int current_gpu() {
  return bound_context != nullptr ? static_cast<int>(bound_context - machine().contexts.data())
                                  : chosen_device;
}

// A call that needs a context. On a thread without one, it makes one.
struct Call {
  Call() {
    bound_context = &machine().contexts.at(gpu);
    bound_context->is_active = true;
  }

  [[nodiscard]] CUstream_st& resolve(cudaStream_t stream) const {
    if (stream == nullptr) stream = cudaStreamLegacy;
    if (stream != cudaStreamLegacy && stream != cudaStreamPerThread) return *stream;
    cudaStream_t& known = machine().default_streams[{gpu, stream}];
    if (known == nullptr) known = &machine().streams.emplace_back(CUstream_st{gpu, true});
    return *known;
  }

  [[nodiscard]] bool legacy_is_forbidden(cudaStream_t stream) const {
    bool is_forbidden = false;
    for (const CUstream_st& it : machine().streams) {
      is_forbidden = is_forbidden || (it.capturer && it.is_blocking && it.device == gpu);
    }
    return is_forbidden && (stream == nullptr || stream == cudaStreamLegacy);
  }

  void run_all() const {
    for (CUstream_st& stream : machine().streams) {
      if (stream.device == gpu) stream.run();
    }
  }

  std::scoped_lock<std::mutex> lock{machine().mutex};
  int gpu = current_gpu();
};

cudaError_t end_captures(const std::function<bool(const CUstream_st&)>& conflicts) {
  cudaError_t status = cudaSuccess;
  for (CUstream_st& stream : machine().streams) {
    if (!stream.capturer || !conflicts(stream)) continue;
    stream.is_invalidated = true;
    status = cudaErrorStreamCaptureUnsupported;
  }
  return status;
}

// What the manual calls potentially unsafe: waiting, allocating and freeing.
cudaError_t unsafely(const std::function<void(const Call&)>& work) {
  const Call call;
  const cudaError_t status = end_captures([](const CUstream_st& stream) {
    return capture_mode == cudaStreamCaptureModeGlobal ||
           (capture_mode == cudaStreamCaptureModeThreadLocal &&
            stream.capturer == std::this_thread::get_id());
  });
  if (status == cudaSuccess) work(call);
  return status;
}

cudaError_t use_stream(cudaStream_t stream, const std::function<void(CUstream_st&)>& work) {
  const Call call;
  if (call.legacy_is_forbidden(stream)) {
    end_captures([](const CUstream_st& it) { return it.is_blocking; });
    return cudaErrorStreamCaptureImplicit;
  }
  work(call.resolve(stream));
  return cudaSuccess;
}

void* allocate(std::size_t nbytes, int device, cudaMemPool_t pool) {
  std::vector<char> bytes(nbytes + 1);
  const char* const address = bytes.data();
  return machine()
      .memory.emplace(address, Allocation{std::move(bytes), device, pool})
      .first->second.bytes.data();
}

Allocation* allocation_of(const void* pointer) {
  const auto* const byte = static_cast<const char*>(pointer);
  const auto found = machine().memory.lower_bound(byte);
  const bool is_inside = found != machine().memory.end() &&
                         std::less<>()(byte, found->first + found->second.bytes.size());
  return is_inside ? &found->second : nullptr;
}

void poison(void* memory) {
  std::memset(memory, 0xdd, allocation_of(memory)->bytes.size());
}

CUresult get_context(CUcontext* context) {
  *context = bound_context;
  return CUDA_SUCCESS;
}

CUresult set_context(CUcontext context) {
  bound_context = context;
  return CUDA_SUCCESS;
}

CUresult get_context_state(CUdevice device, unsigned* flags, int* is_active) {
  const std::scoped_lock lock(machine().mutex);
  *flags = 0;
  *is_active = machine().contexts.at(device).is_active ? 1 : 0;
  return CUDA_SUCCESS;
}

CUresult get_pointer_attributes(unsigned count, const CUpointer_attribute* names, void** values,
                                CUdeviceptr pointer) {
  const std::scoped_lock lock(machine().mutex);
  const Allocation* const found = allocation_of(std::bit_cast<const void*>(pointer));
  for (unsigned i = 0; i < count && found != nullptr && found->device >= 0; ++i) {
    auto* const number = static_cast<int*>(values[i]);
    if (names[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) *number = CU_MEMORYTYPE_DEVICE;
    if (names[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) *number = found->device;
    if (names[i] == CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE) {
      *static_cast<cudaMemPool_t*>(values[i]) = found->pool;
    }
  }
  return CUDA_SUCCESS;
}

}  // namespace

// ---- Devices and contexts

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned,
                                             unsigned long long, cudaDriverEntryPointQueryResult*) {
#else
cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long,
                                    cudaDriverEntryPointQueryResult*) {
#endif
  const std::map<std::string_view, void*> functions{
      {"cuCtxGetCurrent", reinterpret_cast<void*>(get_context)},
      {"cuCtxSetCurrent", reinterpret_cast<void*>(set_context)},
      {"cuDevicePrimaryCtxGetState", reinterpret_cast<void*>(get_context_state)},
      {"cuPointerGetAttributes", reinterpret_cast<void*>(get_pointer_attributes)}};
  *function = functions.at(name);
  return cudaSuccess;
}

cudaError_t cudaGetLastError() {
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = kGpus;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = current_gpu();
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  chosen_device = device;
  bound_context = nullptr;
  const Call call;
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
  const Call call;
  call.run_all();
  return end_captures([&](const CUstream_st& stream) { return stream.device == call.gpu; });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  *can = device != peer && device != kLoneGpu && peer != kLoneGpu ? 1 : 0;
  return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned) {
  const Call call;
  bound_context->reaches.insert(peer);
  return cudaSuccess;
}

// ---- Streams and events

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  const Call call;
  *stream = &machine().streams.emplace_back(CUstream_st{call.gpu, flags != cudaStreamNonBlocking});
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t) {
  const Call call;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const cudaError_t status = unsafely([](const Call&) {});
  return status != cudaSuccess ? status : use_stream(stream, &CUstream_st::run);
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  bool is_busy = false;
  const cudaError_t status = unsafely([&](const Call& call) {
    CUstream_st& asked = call.resolve(stream);
    if (!asked.queue.empty() && ++asked.queries % kQueriesUntilDone == 0) asked.run();
    is_busy = !asked.queue.empty();
  });
  return is_busy ? cudaErrorNotReady : status;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* context) {
  return use_stream(stream,
                    [=](CUstream_st& it) { it.queue.emplace_back([=] { function(context); }); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  const Call call;
  *event = &machine().events.emplace_back(CUevent_st{call.gpu});
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t) {
  const Call call;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const cudaError_t status = use_stream(stream, [&](CUstream_st& it) { event->stream = &it; });
  const bool is_foreign = status == cudaSuccess && event->stream->device != event->device;
  return is_foreign ? cudaErrorInvalidResourceHandle : status;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return unsafely([&](const Call&) {
    if (event->stream != nullptr) event->stream->run();
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  return use_stream(stream, [&](CUstream_st&) { event->stream->run(); });
}

// ---- Graph captures

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  const Call call;
  std::swap(*mode, capture_mode);
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  return use_stream(stream, [](CUstream_st& it) { it.capturer = std::this_thread::get_id(); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  const Call call;
  *graph = nullptr;
  stream->capturer.reset();
  return std::exchange(stream->is_invalidated, false) ? cudaErrorStreamCaptureInvalidated
                                                      : cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  const Call call;
  *status =
      call.resolve(stream).capturer ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return call.legacy_is_forbidden(stream) ? cudaErrorStreamCaptureImplicit : cudaSuccess;
}

// ---- Memory

cudaError_t cudaMalloc(void** memory, size_t nbytes) {
  return unsafely([&](const Call& call) {
    *memory = nbytes > 0 ? allocate(nbytes, call.gpu, nullptr) : nullptr;
  });
}

cudaError_t cudaMallocHost(void** memory, size_t nbytes) {
  return unsafely([&](const Call&) { *memory = allocate(nbytes, -1, nullptr); });
}

cudaError_t cudaFree(void* memory) {
  return unsafely([&](const Call& call) {
    call.run_all();
    poison(memory);
  });
}

cudaError_t cudaFreeHost(void* memory) {
  return cudaFree(memory);
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  const Call call;
  *attributes = {};
  const Allocation* const found = allocation_of(pointer);
  if (found == nullptr || found->device < 0) return cudaSuccess;
  attributes->type = cudaMemoryTypeDevice;
  attributes->device = found->device;
  if (found->device == call.gpu || bound_context->reaches.contains(found->device)) {
    attributes->devicePointer = const_cast<void*>(pointer);
  }
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t nbytes, cudaMemcpyKind,
                            cudaStream_t stream) {
  return use_stream(stream, [=](CUstream_st& it) {
    it.queue.emplace_back([=] { std::memcpy(to, from, nbytes); });
    if (it.queue.size() == 1) it.run();
  });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  cudaError_t status =
      std::min(to_pitch, from_pitch) < width ? cudaErrorInvalidPitchValue : cudaSuccess;
  for (size_t row = 0; row < height && status == cudaSuccess; ++row) {
    status =
        cudaMemcpyAsync(static_cast<char*>(to) + row * to_pitch,
                        static_cast<const char*>(from) + row * from_pitch, width, kind, stream);
  }
  return status;
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t nbytes, cudaMemcpyKind kind) {
  const cudaError_t status = cudaMemcpyAsync(to, from, nbytes, kind, nullptr);
  return status != cudaSuccess ? status : cudaStreamSynchronize(nullptr);
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  const Call call;
  *pool = &machine().pools.emplace_back(CUmemPoolHandle_st{properties->location.id});
  return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr name, void* value) {
  const Call call;
  if (name == cudaMemPoolAttrReleaseThreshold) {
    pool->kept_nbytes = *static_cast<std::uint64_t*>(value);
  }
  return cudaSuccess;
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr name, void* value) {
  const Call call;
  if (name != cudaMemPoolAttrReleaseThreshold) return cudaErrorNotSupported;
  *static_cast<std::uint64_t*>(value) = pool->kept_nbytes;
  return cudaSuccess;
}

// An empty pool takes any peer, and fails later.
cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* access, size_t) {
  const Call call;
  if (pool->allocations > 0 && access->location.id >= kRefusedGpu) return cudaErrorInvalidDevice;
  pool->peers.insert(access->location.id);
  return cudaSuccess;
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t pool,
                                 cudaMemLocation* location) {
  const Call call;
  *flags = pool->peers.contains(location->id) ? cudaMemAccessFlagsProtReadWrite
                                              : cudaMemAccessFlagsProtNone;
  return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void** memory, size_t nbytes, cudaMemPool_t pool,
                                    cudaStream_t) {
  *memory = nullptr;
  const cudaError_t status = unsafely([&](const Call&) {
    if (pool->peers.contains(kRefusedGpu) || pool->peers.contains(kLoneGpu)) return;
    ++pool->allocations;
    *memory = allocate(nbytes, pool->device, pool);
  });
  return status == cudaSuccess && *memory == nullptr ? cudaErrorMemoryAllocation : status;
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  return unsafely([&](const Call& call) {
    call.resolve(stream).run();
    --allocation_of(memory)->pool->allocations;
    poison(memory);
  });
}

// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name,readability-named-parameter)
