// A file that changes in atomic commits. Bytes past the committed end go straight to the disk,
// where nothing points to them yet. Writes over committed bytes are held back, and a commit puts
// them in place through the log. As a byte source, it shows the uncommitted state.
#pragma once

#include <atomic>

#include "io/commit_log.hpp"
#include "io/held_pages.hpp"

namespace slab {

// Reads and writes are safe for many threads; the rest needs the file to itself.
class CommitFile final : public ByteSource {
 public:
  // All that a named file holds counts as committed. A nameless one gets its name at the first
  // commit, in place of `replaced` if there is that.
  CommitFile(std::unique_ptr<WritableFile> disk, bool is_nameless,
             std::unique_ptr<WritableFile> replaced = {});

  [[nodiscard]] FileId id() const override { return disk_->id(); }
  [[nodiscard]] std::uint64_t size() const override { return nbytes_; }
  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const override;

  [[nodiscard]] bool is_nameless() const { return is_nameless_; }

  // Bytes from here on were never written, and read as zeros.
  [[nodiscard]] std::uint64_t untouched_from() const { return disk_nbytes_; }

  void write(std::uint64_t offset, Bytes bytes);

  // Bytes that were cut off may show again if the file regrows.
  void resize(std::uint64_t nbytes) { nbytes_ = nbytes; }

  // `anchor_offset` is that of the superblock. After a failure, call roll_back().
  void commit(std::uint64_t anchor_offset);

  // Returns to the last commit. If the one that failed had come as far as its log, this finishes
  // it.
  void roll_back();

  // Takes the disk's contents as committed, after others may have changed them.
  void reload();

  // Lets other readers in, and gives up a file that was to be replaced.
  void let_go();

  WritableFile& disk() { return *disk_; }

 private:
  void become_committed(std::uint64_t nbytes);

  std::unique_ptr<WritableFile> disk_;
  std::unique_ptr<WritableFile> replaced_;  // Only for its lock.
  bool is_nameless_;
  bool is_name_durable_ = !is_nameless_;
  // Of our own writing. Any other growth is a SWMR writer's, which holds no lock.
  std::atomic<bool> has_tail_ = false;
  HeldPages held_;
  std::optional<CommitLog> unfinished_;
  std::uint64_t committed_nbytes_ = 0;
  std::atomic<std::uint64_t> nbytes_ = 0;
  std::atomic<std::uint64_t> disk_nbytes_ = 0;
};

}  // namespace slab
