#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include "base/cache.hpp"

namespace slab {

// Holds one T from one user to the next, unless a cache budget needs the room. Taking it and
// putting it back need no lock while it does not grow. It is safe for threads and a fork.
//
// Entries in a cache stand in for the T. Each claims what the T has grown by, and when any of them
// is dropped, the T goes too.
template <class T>
class Spare {
 public:
  explicit Spare(SharedBudget budget) : claims_(std::move(budget)) {}

  // Null if there is none, or another thread has it.
  std::unique_ptr<T> take() const { return slot_->exchange(nullptr); }

  // `nbytes` is the memory that the item holds.
  void put(std::unique_ptr<T> item, std::size_t nbytes) const {
    slot_->exchange(std::move(item));
    const std::size_t claimed = slot_->claimed_nbytes;
    if (nbytes <= claimed + kUnclaimedNbytes) return;
    const auto claim = std::make_shared<const Claim>(slot_, nbytes - claimed);
    claims_.insert({reinterpret_cast<std::uintptr_t>(claim.get())}, claim, nbytes - claimed);
  }

  void clear() const { slot_->exchange(nullptr); }

 private:
  // So little is not worth a claim.
  static constexpr std::size_t kUnclaimedNbytes = 1024;

  struct Slot {
    Slot() = default;
    Slot(const Slot&) = delete;
    Slot& operator=(const Slot&) = delete;
    ~Slot() { delete item.load(); }

    std::unique_ptr<T> exchange(std::unique_ptr<T> next) {
      return std::unique_ptr<T>(item.exchange(next.release()));
    }

    std::atomic<T*> item = nullptr;
    std::atomic<std::size_t> claimed_nbytes = 0;
  };

  class Claim {
   public:
    Claim(std::shared_ptr<Slot> slot, std::size_t nbytes)
        : slot_(std::move(slot)), nbytes_(nbytes) {
      slot_->claimed_nbytes += nbytes_;
    }
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;

    // put() goes in the opposite order, so either it sees the claim gone, or this sees its item.
    ~Claim() {
      slot_->claimed_nbytes -= nbytes_;
      slot_->exchange(nullptr);
    }

   private:
    std::shared_ptr<Slot> slot_;
    std::size_t nbytes_;
  };

  std::shared_ptr<Slot> slot_ = std::make_shared<Slot>();
  Cache<Claim> claims_;
};

}  // namespace slab
