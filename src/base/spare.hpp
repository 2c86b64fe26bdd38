#pragma once

#include <atomic>
#include <memory>

namespace slab {

// Holds one T from one user to the next. It takes no lock, so it is safe for threads and a fork.
template <class T>
class Spare {
 public:
  Spare() = default;
  Spare(const Spare&) = delete;
  Spare& operator=(const Spare&) = delete;
  ~Spare() { delete item_.load(std::memory_order_acquire); }

  // Returns null if there is none, or another thread has it.
  std::unique_ptr<T> take() const {
    return std::unique_ptr<T>(item_.exchange(nullptr, std::memory_order_acq_rel));
  }

  void put(std::unique_ptr<T> item) const {
    delete item_.exchange(item.release(), std::memory_order_acq_rel);
  }

  void clear() const { put(nullptr); }

 private:
  mutable std::atomic<T*> item_ = nullptr;
};

}  // namespace slab
