#pragma once

#include <deque>
#include <span>
#include <vector>

#include "cuda/pool.hpp"
#include "cuda/staging_stream.hpp"
#include "select/shape.hpp"

namespace slab {

struct DeviceTarget;

// Runs the copies and kernels of one call, in order, on a staging stream. The memory that it
// allocates outlives that work, after a failure too.
class QueryWork {
 public:
  explicit QueryWork(const DeviceTarget& target);

  [[nodiscard]] cudaStream_t stream() const { return stream_->get(); }

  // Returns device memory that the caller may keep, or null for 0 bytes.
  std::shared_ptr<Byte> allocate_result(std::size_t nbytes);

  // Returns device memory that lasts as long as this object. `count` must be at least 1.
  template <class T>
  T* array(Index count) {
    return reinterpret_cast<T*>(allocate(count * sizeof(T)));
  }

  // Copies items from the host into such an array.
  template <class T>
  T* send(const T* items, Index count) {
    T* const sent = array<T>(count);
    copy(sent, items, count * sizeof(T));
    return sent;
  }
  template <class T>
  T* send(std::span<const T> items) {
    return send(items.data(), std::ssize(items));
  }

  // Waits for the work so far, and returns a copy of one item of device memory.
  template <class T>
  T fetch(const T* item) const {
    copy(stream_->slot(), item, sizeof(T));
    finish();
    return load<T>(stream_->slot());
  }

  // Queues a copy. If the source is pageable memory, CUDA has read it when this returns.
  void copy(void* to, const void* from, std::size_t nbytes) const;

  void finish() const { stream_->drain(); }

 private:
  Byte* allocate(std::size_t nbytes);

  std::vector<std::shared_ptr<Byte>> results_;  // These are released after the stream is idle.
  StagingStreamLease stream_;
  std::deque<PoolMemory> temporaries_;
};

}  // namespace slab
