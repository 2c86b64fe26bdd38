#pragma once

#include <atomic>
#include <memory>

namespace slab {

// Holds a value that is computed on first use. It takes no lock, so a fork cannot leave it stuck:
// threads that race each compute the value, and one result is kept. A copy starts out empty.
template <class T>
class Lazy {
 public:
  Lazy() = default;
  Lazy(const Lazy& /*other*/) {}
  Lazy& operator=(const Lazy& other) {
    if (this != &other) reset();
    return *this;
  }
  ~Lazy() { reset(); }

  template <class Compute>
  const T& get(const Compute& compute) const {
    const T* known = value_.load(std::memory_order_acquire);
    if (known != nullptr) return *known;
    auto fresh = std::make_unique<const T>(compute());
    if (!value_.compare_exchange_strong(known, fresh.get(), std::memory_order_acq_rel)) {
      return *known;
    }
    return *fresh.release();
  }

  // Returns null if the value has not been computed.
  [[nodiscard]] const T* find() const { return value_.load(std::memory_order_acquire); }

  // No thread may be in get() meanwhile.
  void reset() {
    delete value_.load(std::memory_order_relaxed);
    value_.store(nullptr, std::memory_order_relaxed);
  }

 private:
  mutable std::atomic<const T*> value_ = nullptr;
};

}  // namespace slab
