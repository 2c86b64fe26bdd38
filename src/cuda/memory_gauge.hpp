#pragma once

#include <algorithm>
#include <cstddef>
#include <mutex>

namespace slab {

// Counts the memory that is held now, and the most that was held at one time. Any thread may use
// it.
class MemoryGauge {
 public:
  // Adds its bytes to the gauge for as long as it lives. The gauge must outlive it.
  class Hold {
   public:
    Hold(MemoryGauge& gauge, std::size_t nbytes) : gauge_(gauge), nbytes_(nbytes) {
      const std::scoped_lock lock(gauge.mutex_);
      gauge.held_nbytes_ += nbytes;
      gauge.peak_nbytes_ = std::max(gauge.peak_nbytes_, gauge.held_nbytes_);
    }
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() {
      const std::scoped_lock lock(gauge_.mutex_);
      gauge_.held_nbytes_ -= nbytes_;
    }

   private:
    MemoryGauge& gauge_;
    std::size_t nbytes_;
  };

  [[nodiscard]] std::size_t held_nbytes() const {
    const std::scoped_lock lock(mutex_);
    return held_nbytes_;
  }

  void reset_peak() {
    const std::scoped_lock lock(mutex_);
    peak_nbytes_ = held_nbytes_;
  }

  [[nodiscard]] std::size_t peak_nbytes() const {
    const std::scoped_lock lock(mutex_);
    return peak_nbytes_;
  }

 private:
  mutable std::mutex mutex_;
  std::size_t held_nbytes_ = 0;
  std::size_t peak_nbytes_ = 0;
};

// These measure all that the library has in use. What its pools keep idle does not count.
struct ProcessGauges {
  MemoryGauge pinned;
  MemoryGauge device;
};
ProcessGauges& process_gauges();

}  // namespace slab
