// Waiting for the caller's streams, even those that we were never told of.
//
// cudaDeviceSynchronize ends every graph capture on the GPU with an error, whatever the thread and
// the mode, and no call says whether there is one. cudaFree waits too, and spares the captures. But
// CUDA's manual says only that it may wait, so we use it where we have seen it do so.

#include <chrono>
#include <map>
#include <mutex>
#include <thread>

#include "base/per_process.hpp"
#include "cuda/device_scope.hpp"
#include "cuda/driver.hpp"
#include "cuda/runtime.hpp"
#include "device/gpus.hpp"

namespace slab {
namespace {

constexpr const char* kWaiting = "finish the work on the GPU";

// Returns a byte of device memory whose only use is to be freed, or null if the GPU is full.
void* allocate_token() {
  void* token = nullptr;
  if (cudaMalloc(&token, 1) == cudaSuccess) return token;
  cudaGetLastError();
  return nullptr;
}

struct WaitFacts {
  // This token is never freed, so that others come from a page that is mapped already.
  void* anchor = nullptr;
  bool freeing_waits = false;
};

// Tries whether cudaFree waits for a busy stream of the current GPU.
WaitFacts find_wait_facts() {
  const Stream stream;
  const WaitFacts unknown{allocate_token()};
  void* const token = allocate_token();
  if (token == nullptr) return unknown;
  const auto dawdle = [](void* /*unused*/) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  };
  const bool was_busy = cudaLaunchHostFunc(stream.get(), dawdle, nullptr) == cudaSuccess;
  cudaFree(token);
  const bool is_idle = cudaStreamQuery(stream.get()) == cudaSuccess;
  cudaGetLastError();
  return {unknown.anchor, was_busy && is_idle};
}

class KnownWaitFacts {
 public:
  // The GPU must be current. While it is too full for an anchor, each call looks again.
  WaitFacts of(int device) {
    std::unique_lock lock(mutex_);
    WaitFacts& known = facts_[device];
    if (known.anchor != nullptr) return known;
    lock.unlock();  // Finding out waits for one GPU, which must not hold up the others.
    const WaitFacts found = find_wait_facts();
    lock.lock();
    return known = found;
  }

 private:
  std::mutex mutex_;
  std::map<int, WaitFacts> facts_;
};

constinit ProcessGlobal<KnownWaitFacts> known_wait_facts;

void wait_for_streams(const WaitFacts& facts) {
  void* const token = facts.freeing_waits ? allocate_token() : nullptr;
  check_cuda(token != nullptr ? cudaFree(token) : cudaDeviceSynchronize(), kWaiting);
}

bool has_context(int device) {
  unsigned flags = 0;
  int is_active = 0;
  check_driver(driver().get_primary_context_state(device, &flags, &is_active), kWaiting);
  return is_active != 0;
}

// Returns whether the program has enabled peer access from the current GPU to the anchor's.
bool reaches(const void* anchor) {
  cudaPointerAttributes attributes{};
  check_cuda(cudaPointerGetAttributes(&attributes, anchor), kWaiting);
  return anchor == nullptr || attributes.devicePointer != nullptr;
}

}  // namespace

void wait_for_device(int device) {
  check_device_number(device);
  const std::vector<int> peers = peers_of(device);
  const DeviceScope checked(device);
  const DeviceScope even_if_capturing(device, std::nothrow);
  const WaitFacts facts = known_wait_facts.get().of(device);
  wait_for_streams(facts);
  for (const int peer : peers) {
    if (!has_context(peer)) continue;
    const DeviceScope on_peer(peer, std::nothrow);
    if (reaches(facts.anchor)) wait_for_streams(known_wait_facts.get().of(peer));
  }
}

std::function<void()> make_stream_waiter(int device, void* stream) {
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

}  // namespace slab
