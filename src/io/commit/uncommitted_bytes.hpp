// A file's bytes between two commits. Writes over committed bytes are held back, and so are those
// just past them, so that a small change leaves the disk alone until it is committed. All later
// bytes, the tail, go to the disk, where nothing points to them yet.
#pragma once

#include <atomic>
#include <optional>

#include "io/commit/held_pages.hpp"
#include "io/commit/recent_pages.hpp"
#include "io/commit/tail.hpp"
#include "io/commit/write_list.hpp"

namespace slab {

// Reads are safe for many threads, and so are writes from a savepoint at which they may fail.
class UncommittedBytes {
 public:
  // Borrows both. A nameless file has no committed bytes, and needs no claim.
  UncommittedBytes(WritableFile& disk, std::uint64_t committed_nbytes, TailClaim* claim);

  [[nodiscard]] std::uint64_t size() const { return nbytes_; }
  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const;

  // Bytes from here on were never written, and read as zeros.
  [[nodiscard]] std::uint64_t untouched_from() const { return untouched_from_; }

  // Without a savepoint there is no way back from a failure, so a write that the disk refuses waits
  // in memory for catch_up().
  void write(std::uint64_t offset, Bytes bytes);

  // Makes the writes that wait, or fails and lets them wait on.
  void catch_up();

  // Does the same, and puts all of the tail on the disk.
  void complete_tail();

  [[nodiscard]] bool has_waiting_writes() const { return !waiting_.writes().empty(); }

  // Bytes that were cut off may show again if the file regrows.
  void resize(std::uint64_t nbytes) { nbytes_ = nbytes; }

  // What to do about a new savepoint while writes wait that the disk still refuses.
  enum class IfFull : std::uint8_t {
    fail,
    wait_too,  // All writes up to its end join them. Only one thread may make those.
  };

  // What becomes of a write that the disk refuses while there is a savepoint.
  enum class IfRefused : std::uint8_t {
    fail,
    wait,  // It waits as it would without one. Only one thread may write.
  };

  // There is one savepoint at a time. Releasing it and returning to it both end it.
  void set_savepoint(IfFull if_full, IfRefused if_refused = IfRefused::fail);
  void release_savepoint();
  void return_to_savepoint();

  // Visits all that a commit must put in place, in ascending order. That includes the bytes which
  // belong where the claim is.
  void for_each_held(FunctionRef<void(std::uint64_t offset, Bytes)> visit);

 private:
  struct Savepoint {
    std::uint64_t nbytes;
    std::uint64_t untouched_from;
    std::size_t waiting_count;
    IfRefused if_refused;
    RangeSet fresh_pages{};  // They were written for the first time since the commit.
    std::vector<std::pair<std::uint64_t, SpillStore::Room>> overwritten{};
  };

  // These two reach past the size, and pass over the writes that wait.
  [[nodiscard]] std::size_t get(std::uint64_t offset, MutableBytes out) const;
  void put(std::uint64_t offset, Bytes bytes);

  void save(ByteRange range);

  WritableFile& disk_;
  std::uint64_t committed_nbytes_;
  std::atomic<std::uint64_t> nbytes_;
  std::atomic<std::uint64_t> untouched_from_;
  HeldPages held_;
  Tail tail_;
  WriteList waiting_;
  mutable RecentPages recent_;  // They are as get() has them.

  RangeSet written_pages_;  // While there is a savepoint, this is as it was then.
  std::mutex savepoint_mutex_;
  std::optional<Savepoint> savepoint_;
  SpillStore saved_;
};

}  // namespace slab
