// A staging stream is one worker's way to a GPU: a stream, and pinned slots that it fills by turns,
// so that one is on the link while the worker fills the other.
#pragma once

#include <array>
#include <memory>

#include "base/bytes.hpp"
#include "cuda/device_scope.hpp"
#include "cuda/memory_gauge.hpp"
#include "cuda/runtime.hpp"

namespace slab {

class StagingStream {
 public:
  static constexpr std::size_t kSlots = 2;

  // Create it in a scope of `device`, and destroy it in a scope of any GPU.
  StagingStream(int device, std::size_t slot_nbytes);

  [[nodiscard]] int device() const { return device_; }
  [[nodiscard]] std::size_t slot_nbytes() const { return slot_nbytes_; }
  [[nodiscard]] cudaStream_t get() const { return stream_.get(); }

  // The slot being filled.
  [[nodiscard]] Byte* slot() const { return pinned_.get() + turn_ * slot_nbytes_; }

  // A slot's worth of device memory. One is enough, since the stream does one thing at a time.
  [[nodiscard]] Byte* device_slot() const { return device_slot_.get(); }

  // Leaves the slot to the work queued so far, and waits until the next one is free.
  void next_slot();

  // Waits for all queued work.
  void drain() const;

  // The same for work that takes long: it leaves the core to other threads, and wakes up later.
  void sleep_until_drained() const;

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
};

// Borrows a staging stream from the process's pool, since pinning memory is slow. It is also a
// scope of its GPU. A staging stream goes back only when it is idle, so nothing still writes to the
// caller's buffer.
class StagingStreamLease {
 public:
  StagingStreamLease(int device, std::size_t slot_nbytes);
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
