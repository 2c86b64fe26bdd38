// A staging stream is one worker's way to a GPU: a CUDA stream, and two slots of pinned host
// memory. The worker fills them by turns, so that one crosses the link while it fills the other.
// Long kernels run beside it, on side streams.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "base/bytes.hpp"
#include "cuda/device_scope.hpp"
#include "cuda/memory_gauge.hpp"
#include "cuda/runtime.hpp"

namespace slab {

// Only one thread at a time may use it.
class StagingStream {
 public:
  static constexpr std::size_t kSlots = 2;
  static constexpr std::size_t kSideStreams = 8;

  // A stream from the device has no device slot, so it works on a GPU whose memory is full.
  enum class Direction : std::uint8_t { to_device, from_device };

  // Create it within a DeviceScope of `device`, and destroy it within one of any GPU.
  StagingStream(int device, std::size_t slot_nbytes, Direction direction);

  [[nodiscard]] int device() const { return device_; }
  [[nodiscard]] std::size_t slot_nbytes() const { return slot_nbytes_; }
  [[nodiscard]] Direction direction() const {
    return device_slot_ != nullptr ? Direction::to_device : Direction::from_device;
  }
  [[nodiscard]] cudaStream_t get() const { return stream_.get(); }

  // Returns the pinned slot that the worker may fill now.
  [[nodiscard]] Byte* slot() const { return slot(turn_); }

  // Returns a slot by its number, whether it is in use or not.
  [[nodiscard]] Byte* slot(std::size_t number) const {
    return pinned_.get() + number * slot_nbytes_;
  }

  // Returns the device memory that receives a slot. One is enough, since the stream does one thing
  // at a time.
  [[nodiscard]] Byte* device_slot() const { return device_slot_.get(); }

  // Leaves the current slot to the work that is queued so far, and waits until the next one is
  // free.
  void next_slot();

  // Waits for all queued work.
  void drain() const;

  // Returns side stream `number`, whose next work starts after all that is queued here so far. The
  // caller must see that work to its end before the lease ends.
  cudaStream_t branch_off(std::size_t number);

 private:
  template <auto Release>
  struct Releaser {
    void operator()(auto* resource) const { Release(resource); }
  };
  template <class T, auto Release>
  using Owned = std::unique_ptr<T, Releaser<Release>>;

  int device_;
  std::size_t slot_nbytes_;
  Stream stream_;
  Owned<Byte, cudaFreeHost> pinned_;
  Owned<Byte, cudaFree> device_slot_;
  std::array<Event, kSlots> sent_;
  std::size_t turn_ = 0;
  std::array<std::optional<Stream>, kSideStreams> side_streams_;
  Event branched_;
};

// Returns whether all work on the stream has ended, well or not.
bool has_ended(cudaStream_t stream);

// Waits for work that takes long. It leaves the core to other threads, and so wakes up a little
// late.
void sleep_until_ended(cudaStream_t stream);

// Borrows a staging stream from the process's pool, since pinning memory is slow. The lease is also
// a DeviceScope of its GPU. A staging stream goes back only when it is idle, so once the lease has
// ended, nothing still writes to the caller's buffer.
class StagingStreamLease {
 public:
  StagingStreamLease(int device, std::size_t slot_nbytes,
                     StagingStream::Direction direction = StagingStream::Direction::to_device);
  StagingStreamLease(const StagingStreamLease&) = delete;
  StagingStreamLease& operator=(const StagingStreamLease&) = delete;
  ~StagingStreamLease();

  StagingStream& operator*() const { return *stream_; }
  StagingStream* operator->() const { return stream_.get(); }

 private:
  DeviceScope scope_;
  std::unique_ptr<StagingStream> stream_;
  MemoryGauge::Hold pinned_;
  MemoryGauge::Hold device_slot_;
};

}  // namespace slab
