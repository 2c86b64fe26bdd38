// A store's pages give a reader its commit only if every change to the file since has come from a
// writer that serves the store. While such a writer lives, its lock keeps all others out. Between
// two of them, the file must be as the earlier one left it.
#pragma once

#include "io/live/page_store.hpp"
#include "io/live/signals.hpp"

namespace slab {

// It borrows the store, and is safe for many threads and processes.
class Custody {
 public:
  // Once a writer is gone, libhdf5 takes many times as long to get the flock, open the file and
  // write. Trusting a sight of the writer for this long spares most tiny reads a system call.
  static constexpr std::chrono::microseconds kQuickestTakeover{15};

  // With Locking::off it does not look for the flock of other programs.
  Custody(Signals signals, Locking locking, const PageStore& store)
      : signals_(signals), locking_(locking), ledger_(store.ledger()) {}

  // Returns whether the store accounts for all changes up to this call. A no is for good.
  [[nodiscard]] bool is_unbroken() const;

  // Looks just once, and notes no failure. A writer that has only now arrived asks this.
  [[nodiscard]] bool accounts_for_file() const;

  // Notes the file's present state as accounted for, while the store's writer still lives. It may
  // wait for the next tick of the file system's clock.
  void seal() const;

  // Does the same for a stamp that the caller vouches for, and whose tick has passed.
  void seal_as(const FileStamp& stamp) const;

  // Waits out the stamp's tick, and returns whether no writer has the file's flock then.
  static bool settle(Signals signals, Locking locking, const FileStamp& stamp);

 private:
  [[nodiscard]] bool has_living_writer() const;
  [[nodiscard]] bool is_as_dead_writer_left_it(const FileStamp& stamp) const;

  Signals signals_;
  Locking locking_;
  PageStore::Ledger& ledger_;
  mutable std::atomic<std::chrono::steady_clock::time_point> writer_seen_at_;
};

}  // namespace slab
