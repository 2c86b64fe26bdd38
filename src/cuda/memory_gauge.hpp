#pragma once

#include <algorithm>
#include <cstddef>
#include <mutex>

namespace slab {

// Measures the most memory that is held at one time.
class MemoryGauge {
 public:
  // Counts its bytes for as long as it lives.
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

// Of all that the library has in use. What its pools keep idle does not count.
struct ProcessGauges {
  MemoryGauge pinned;
  MemoryGauge device;
};
ProcessGauges& process_gauges();

}  // namespace slab
