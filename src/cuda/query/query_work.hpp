#pragma once

#include <deque>
#include <span>
#include <vector>

#include "cuda/pool.hpp"
#include "cuda/staging_stream.hpp"
#include "select/shape.hpp"

namespace slab {

struct DeviceTarget;

// One call's copies and kernels, in order on a staging stream. Its memory outlives them.
class QueryWork {
 public:
  explicit QueryWork(const DeviceTarget& target);

  [[nodiscard]] cudaStream_t stream() const { return stream_->get(); }

  // Null for 0 bytes.
  std::shared_ptr<Byte> allocate_result(std::size_t nbytes);

  // For this call alone. There is at least one item.
  template <class T>
  T* array(Index count) {
    return reinterpret_cast<T*>(allocate(count * sizeof(T)));
  }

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

  // It waits for the work so far.
  template <class T>
  T fetch(const T* item) const {
    copy(stream_->slot(), item, sizeof(T));
    finish();
    return load<T>(stream_->slot());
  }

  // CUDA has taken a source in pageable memory when this returns.
  void copy(void* to, const void* from, std::size_t nbytes) const;

  void finish() const { stream_->drain(); }

 private:
  Byte* allocate(std::size_t nbytes);

  std::vector<std::shared_ptr<Byte>> results_;  // Let go only after the staging stream is idle.
  StagingStreamLease stream_;
  std::deque<PoolMemory> temporaries_;
};

}  // namespace slab
