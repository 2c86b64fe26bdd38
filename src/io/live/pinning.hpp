// Takes hold of a file's latest commit, while a writer may be making the next.
#pragma once

#include <stdexcept>

#include "io/live/pinned_file.hpp"

namespace slab {

// Only the parsers can tell this much of a file on disk.
struct CommittedBytes {
  std::uint64_t nbytes;
  std::optional<CommitLog> log;  // With one, `nbytes` is as it will be once that is applied.
};

struct PinRequest {
  Locking locking;
  std::uint64_t kept_nbytes;
  std::shared_ptr<PageStore> known_store;  // It saves mapping that one again, and may be null.

  // It may see a file that is changing, and then may fail or be wrong.
  FunctionRef<CommittedBytes(const ByteSource& disk)> examine;
};

// Its text says why, in words that can follow "since".
struct NoSharedMemory : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The pin's lock is one of the signals' descriptor. Returns none if the file has no writer of ours,
// and another program has its flock. It may throw NoSharedMemory.
std::optional<Pin> try_pinning(Signals signals, const PinRequest& request);

}  // namespace slab
