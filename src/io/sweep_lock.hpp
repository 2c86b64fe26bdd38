#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <set>

namespace slab {

// Lets one thread at a time at a source. Of those that wait, it takes the one with the nearest
// offset ahead, and starts over when there is none. A source that reads ahead or decompresses pays
// dearly for each step back, and the threads of a read would otherwise come in any order.
class SweepLock {
 public:
  class Turn {
   public:
    Turn(SweepLock& lock, std::uint64_t offset) : lock_(lock) {
      std::unique_lock guard(lock_.mutex_);
      const auto own = lock_.waiting_.insert(offset);
      lock_.freed_.wait(guard, [&] { return !lock_.is_taken_ && lock_.next() == own; });
      lock_.waiting_.erase(own);
      lock_.is_taken_ = true;
      lock_.position_ = offset;
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
      const std::scoped_lock guard(lock_.mutex_);
      lock_.is_taken_ = false;
      lock_.freed_.notify_all();
    }

   private:
    SweepLock& lock_;
  };

 private:
  using Offsets = std::multiset<std::uint64_t>;

  [[nodiscard]] Offsets::const_iterator next() const {
    const auto ahead = waiting_.upper_bound(position_);
    return ahead != waiting_.end() ? ahead : waiting_.begin();
  }

  std::mutex mutex_;
  std::condition_variable freed_;
  Offsets waiting_;
  std::uint64_t position_ = 0;
  bool is_taken_ = false;
};

}  // namespace slab
