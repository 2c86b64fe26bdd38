#include "cuda/staging_stream.hpp"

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

// The pool is never destroyed, since CUDA may be gone by the time static destructors run.
class StagingStreamPool {
 public:
  std::unique_ptr<StagingStream> take(int device, std::size_t slot_nbytes,
                                      StagingStream::Direction direction) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(idle_, [&](const auto& stream) {
      return stream->device() == device && stream->slot_nbytes() == slot_nbytes &&
             stream->direction() == direction;
    });
    if (found == idle_.end()) return nullptr;
    std::unique_ptr<StagingStream> stream = std::move(*found);
    idle_.erase(found);
    idle_nbytes_ -= StagingStream::kSlots * slot_nbytes;
    return stream;
  }

  void give_back(std::unique_ptr<StagingStream> stream) {
    Streams surplus;  // These are freed after the lock is released.
    const std::scoped_lock lock(mutex_);
    idle_nbytes_ += StagingStream::kSlots * stream->slot_nbytes();
    idle_.push_front(std::move(stream));
    while (idle_nbytes_ > kMaxIdleNbytes) {
      idle_nbytes_ -= StagingStream::kSlots * idle_.back()->slot_nbytes();
      surplus.splice(surplus.end(), idle_, std::prev(idle_.end()));
    }
  }

 private:
  static constexpr std::size_t kMaxIdleNbytes = 256 * kMiB;
  using Streams = std::list<std::unique_ptr<StagingStream>>;

  std::mutex mutex_;
  Streams idle_;  // The most recently used comes first.
  std::size_t idle_nbytes_ = 0;
};

constinit ProcessGlobal<StagingStreamPool> pool;

}  // namespace

StagingStream::StagingStream(int device, std::size_t slot_nbytes, Direction direction)
    : device_(device), slot_nbytes_(slot_nbytes) {
  void* memory = nullptr;
  check_cuda(cudaMallocHost(&memory, kSlots * slot_nbytes), "allocate pinned staging memory");
  pinned_.reset(static_cast<Byte*>(memory));
  if (direction == Direction::from_device) return;
  check_cuda(cudaMalloc(&memory, slot_nbytes), "allocate staging memory on the GPU");
  device_slot_.reset(static_cast<Byte*>(memory));
}

void StagingStream::next_slot() {
  sent_[turn_].record(get());
  turn_ = (turn_ + 1) % kSlots;
  sent_[turn_].wait();
}

void StagingStream::drain() const {
  check_cuda(cudaStreamSynchronize(get()), "finish the work on the GPU");
}

cudaStream_t StagingStream::branch_off(std::size_t number) {
  std::optional<Stream>& side = side_streams_.at(number);
  if (!side) side.emplace();
  branched_.record(get());
  check_cuda(cudaStreamWaitEvent(side->get(), branched_.get(), 0), "wait for the stream");
  return side->get();
}

bool has_ended(cudaStream_t stream) {
  if (cudaStreamQuery(stream) != cudaErrorNotReady) return true;
  cudaGetLastError();
  return false;
}

// It polls: an event behind the work would block a hardware queue that other streams share.
void sleep_until_ended(cudaStream_t stream) {
  if (!has_ended(stream)) {
    const CoreLoan loan;
    do {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    } while (!has_ended(stream));
  }
  check_cuda(cudaStreamSynchronize(stream), "finish the work on the GPU");
}

StagingStreamLease::StagingStreamLease(int device, std::size_t slot_nbytes,
                                       StagingStream::Direction direction)
    : scope_(device),
      pinned_(process_gauges().pinned, StagingStream::kSlots * slot_nbytes),
      device_slot_(process_gauges().device,
                   direction == StagingStream::Direction::to_device ? slot_nbytes : 0) {
  stream_ = pool.get().take(device, slot_nbytes, direction);
  if (stream_ == nullptr) stream_ = std::make_unique<StagingStream>(device, slot_nbytes, direction);
}

StagingStreamLease::~StagingStreamLease() {
  const DeviceScope scope(stream_->device(), std::nothrow);
  if (cudaStreamSynchronize(stream_->get()) != cudaSuccess) return;
  try {
    pool.get().give_back(std::move(stream_));
  } catch (const std::bad_alloc&) {
    stream_.reset();
  }
}

}  // namespace slab
