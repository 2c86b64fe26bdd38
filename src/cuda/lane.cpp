#include "cuda/lane.hpp"

#include <algorithm>
#include <chrono>
#include <list>
#include <mutex>
#include <thread>

#include "base/arithmetic.hpp"
#include "base/per_process.hpp"
#include "base/thread_pool.hpp"

namespace slab {
namespace {

// Never destroyed: CUDA may be gone by the time static destructors run.
class LanePool {
 public:
  std::unique_ptr<Lane> take(int device, std::size_t slot_nbytes) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(idle_, [&](const auto& lane) {
      return lane->device() == device && lane->slot_nbytes() == slot_nbytes;
    });
    if (found == idle_.end()) return nullptr;
    std::unique_ptr<Lane> lane = std::move(*found);
    idle_.erase(found);
    idle_nbytes_ -= Lane::kSlots * slot_nbytes;
    return lane;
  }

  void give_back(std::unique_ptr<Lane> lane) {
    Lanes surplus;  // Freed after the lock is released.
    const std::scoped_lock lock(mutex_);
    idle_nbytes_ += Lane::kSlots * lane->slot_nbytes();
    idle_.push_front(std::move(lane));
    while (idle_nbytes_ > kMaxIdleNbytes) {
      idle_nbytes_ -= Lane::kSlots * idle_.back()->slot_nbytes();
      surplus.splice(surplus.end(), idle_, std::prev(idle_.end()));
    }
  }

 private:
  static constexpr std::size_t kMaxIdleNbytes = 256 * kMiB;
  using Lanes = std::list<std::unique_ptr<Lane>>;

  std::mutex mutex_;
  Lanes idle_;  // The most recently used first.
  std::size_t idle_nbytes_ = 0;
};

constinit ProcessGlobal<LanePool> pool;

}  // namespace

Lane::Lane(int device, std::size_t slot_nbytes) : device_(device), slot_nbytes_(slot_nbytes) {
  void* memory = nullptr;
  check_cuda(cudaMallocHost(&memory, kSlots * slot_nbytes), "allocate pinned staging memory");
  pinned_.reset(static_cast<Byte*>(memory));
  check_cuda(cudaMalloc(&memory, slot_nbytes), "allocate staging memory on the GPU");
  mirror_.reset(static_cast<Byte*>(memory));
}

void Lane::next_slot() {
  sent_[turn_].record(stream());
  turn_ = (turn_ + 1) % kSlots;
  sent_[turn_].wait();
}

void Lane::drain() const {
  check_cuda(cudaStreamSynchronize(stream()), "finish the work on the GPU");
}

// It polls: an event behind the work would block a hardware queue that other streams share.
void Lane::sleep_until_drained() const {
  const CoreLoan loan;
  while (cudaStreamQuery(stream()) == cudaErrorNotReady) {
    cudaGetLastError();
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  drain();
}

LaneLease::LaneLease(int device, std::size_t slot_nbytes)
    : scope_(device),
      pinned_(process_gauges().pinned, Lane::kSlots * slot_nbytes),
      mirror_(process_gauges().device, slot_nbytes) {
  lane_ = pool.get().take(device, slot_nbytes);
  if (lane_ == nullptr) lane_ = std::make_unique<Lane>(device, slot_nbytes);
}

LaneLease::~LaneLease() {
  const DeviceScope scope(lane_->device(), std::nothrow);
  if (cudaStreamSynchronize(lane_->stream()) != cudaSuccess) return;
  try {
    pool.get().give_back(std::move(lane_));
  } catch (const std::bad_alloc&) {
    lane_.reset();
  }
}

}  // namespace slab
