// A forked child inherits every mutex as it stood, perhaps held by a thread that the child does not
// have. So whatever threads share under a lock lives in a PerProcess, and the child abandons the
// parent's copy, unread, for a fresh one. Nothing has to be locked around the fork itself.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

namespace slab {

// Returns the number of forks between the loading of the library and this process.
std::uint64_t fork_generation();

template <class T>
class PerProcess {
 public:
  constexpr PerProcess() = default;
  PerProcess(const PerProcess&) = delete;
  PerProcess& operator=(const PerProcess&) = delete;
  ~PerProcess() {
    const Slot* slot = slot_.load(std::memory_order_acquire);
    if (is_current(slot)) delete slot;
  }

  // Returns this process's T, which is default-constructed on first use.
  T& get() const {
    Slot* slot = slot_.load(std::memory_order_acquire);
    while (!is_current(slot)) {
      auto fresh = std::make_unique<Slot>();
      if (slot_.compare_exchange_strong(slot, fresh.get(), std::memory_order_acq_rel)) {
        return fresh.release()->value;
      }
    }
    return slot->value;
  }

 private:
  struct Slot {
    std::uint64_t generation = fork_generation();
    T value;
  };

  static bool is_current(const Slot* slot) {
    return slot != nullptr && slot->generation == fork_generation();
  }

  mutable std::atomic<Slot*> slot_ = nullptr;
};

// This is a PerProcess for globals. It is never destroyed, since other threads may use it during
// exit.
template <class T>
union ProcessGlobal {
  constexpr ProcessGlobal() : instance_() {}
  ProcessGlobal(const ProcessGlobal&) = delete;
  ProcessGlobal& operator=(const ProcessGlobal&) = delete;
  ~ProcessGlobal() {}  // NOLINT(modernize-use-equals-default): a default one would be deleted.

  T& get() const { return instance_.get(); }

 private:
  PerProcess<T> instance_;
};

}  // namespace slab
