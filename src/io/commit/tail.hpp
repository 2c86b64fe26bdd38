#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "io/commit/tail_claim.hpp"

namespace slab {

// The tail is the part of a file past its committed bytes and the held ones, so it may be written
// at any time. Small writes at its end are gathered in memory, since each new object makes several.
// Reads and writes are safe for many threads.
class Tail {
 public:
  // Borrows both. A nameless file needs no claim.
  Tail(WritableFile& disk, TailClaim* claim, std::uint64_t start)
      : disk_(disk), claim_(claim), start_(start), gathered_at_(start) {}

  [[nodiscard]] std::uint64_t start() const { return start_; }

  // What was never written reads as zeros.
  void read(std::uint64_t offset, MutableBytes out) const;

  // Writing over earlier writes takes no more room on the disk than those have.
  void write(std::uint64_t offset, Bytes bytes);

  // Puts the gathered bytes on the disk. If that fails, they are still gathered. This and the two
  // below need the tail to themselves.
  void drain();

  // Both make bytes read as zeros again, and give their room back.
  void cut_off(std::uint64_t end);
  void erase(ByteRange range);

 private:
  [[nodiscard]] std::uint64_t gathered_end() const { return gathered_at_ + gathered_.size(); }

  // Returns the start of `bytes` that it has left for the disk.
  Bytes gather(std::uint64_t offset, Bytes bytes);
  void take_claim();

  // Until the claim is made, the disk may have a dead writer's tail.
  [[nodiscard]] bool is_disk_ours() const { return claim_ == nullptr || claim_->is_taken(); }

  WritableFile& disk_;
  TailClaim* claim_;
  std::uint64_t start_;

  mutable std::mutex mutex_;
  std::atomic<std::uint64_t> gathered_at_;  // Nothing that counts lies on the disk from here on.
  std::vector<Byte> gathered_;
};

}  // namespace slab
