// Keeps two writers apart where no lock does, as on two machines. Before a writer puts anything
// past the committed end of a file, it checks that nobody has changed the file, and leaves a claim
// at that end. The claim turns later writers away, and one that ignores it destroys it, which the
// first then sees.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <mutex>

#include "io/writable_file.hpp"

namespace slab {

// What a file on disk holds, for a writer that starts on it.
struct CommittedState {
  std::uint64_t nbytes = 0;  // What follows is a dead writer's.
  std::uint64_t superblock_offset = 0;
};

// These two tell whether a file has changed.
struct Sighting {
  explicit Sighting(const WritableFile& file)
      : modified_at(file.modified_at()), nbytes(file.size()) {}

  std::int64_t modified_at;
  std::uint64_t nbytes;
};

struct FoundState {
  Sighting seen;  // It is from before anything of the other was read.
  CommittedState committed;
};

// Whatever finds that another writer has been at work fails as "locked".
class TailClaim {
 public:
  static constexpr std::size_t kNbytes = 104;

  // What to make of a claim whose writer ran on another machine, and may or may not be alive.
  enum class IfUnknown : std::uint8_t { refuse, ignore };

  // Fails if there is a claim at `offset` whose writer is still running.
  static void require_none_alive(const WritableFile& file, std::uint64_t offset,
                                 IfUnknown if_unknown);

  static bool is_at(const ByteSource& file, std::uint64_t offset);

  // Borrows the file.
  TailClaim(WritableFile& file, const FoundState& found);

  // Makes the claim and cuts off all that follows it, or else checks now and then that it still
  // stands. Call it before each write. It is safe for many threads.
  void take();

  [[nodiscard]] bool is_taken() const { return is_taken_; }
  [[nodiscard]] Bytes bytes() const { return record_; }

  // Checks at once that nobody else has changed the file.
  void verify() const;

  // Cuts the file back to its committed end, if the claim was made.
  void give_up();

  // Does the same, but leaves the claim itself if the file has readers, as a commit does.
  void cut_off_tail();

  // Takes the state that this writer's own commit has left as the one to build on. The commit may
  // have left the claim at the new end, by which readers can tell what a killed writer left.
  void renew(CommittedState state, bool is_claim_left = false);

 private:
  using Clock = std::chrono::steady_clock;
  using Record = std::array<Byte, kNbytes>;

  // These bytes hold the flags that libhdf5's writers set, and the file's size.
  using SuperblockStart = std::array<Byte, 64>;

  [[nodiscard]] SuperblockStart superblock_start() const;
  [[nodiscard]] bool is_in_place() const;
  void make();

  WritableFile& file_;
  CommittedState committed_;
  Sighting seen_;
  SuperblockStart superblock_start_;
  bool was_ever_taken_ = false;
  bool has_begun_ = false;  // Some of the record may be in the file.

  std::mutex mutex_;
  Record record_{};
  std::atomic<bool> is_taken_ = false;
  std::atomic<Clock::time_point> next_check_;
};

}  // namespace slab
