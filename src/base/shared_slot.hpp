#pragma once

#include <atomic>
#include <memory>
#include <thread>

#include "base/per_process.hpp"

namespace slab {

// Holds a shared pointer that threads may read and replace at once. Unlike std::atomic's, its lock
// names the process that holds it, so a fork cannot leave it stuck.
template <class T>
class SharedSlot {
 public:
  using Pointer = std::shared_ptr<const T>;

  explicit SharedSlot(Pointer value) : box_(new Pointer(std::move(value))) {}
  SharedSlot(const SharedSlot&) = delete;
  SharedSlot& operator=(const SharedSlot&) = delete;
  ~SharedSlot() { delete box_; }

  [[nodiscard]] Pointer load() const {
    lock();
    Pointer value = *box_;
    holder_.store(0, std::memory_order_release);
    return value;
  }

  void store(Pointer value) const {
    const Pointer* other = new Pointer(std::move(value));
    lock();
    std::swap(box_, other);  // A forked child sees all of one word, or nothing.
    holder_.store(0, std::memory_order_release);
    delete other;
  }

 private:
  void lock() const {
    const std::uint64_t own = fork_generation() + 1;
    while (holder_.exchange(own, std::memory_order_acquire) == own) std::this_thread::yield();
  }

  mutable std::atomic<std::uint64_t> holder_ = 0;
  mutable const Pointer* box_;
};

}  // namespace slab
