// A file that changes in atomic commits. As a byte source, it shows the uncommitted state.
#pragma once

#include <mutex>
#include <optional>

#include "io/commit/commit_log.hpp"
#include "io/commit/uncommitted_bytes.hpp"

namespace slab {

// Reads are safe for many threads; the rest needs the file to itself.
class CommitFile final : public ByteSource {
 public:
  // Takes a file that has its name.
  CommitFile(std::unique_ptr<WritableFile> disk, const FoundState& found);

  // Takes a nameless file, which gets its name at the first commit.
  explicit CommitFile(std::unique_ptr<WritableFile> disk);

  // Takes a file, and a replacement for it. The first commit gives the replacement the old file's
  // name, or where anyone could tell, copies its bytes into the old file.
  CommitFile(std::unique_ptr<WritableFile> replacement, std::unique_ptr<WritableFile> old,
             const FoundState& found);

  // It stays the same for this object's life, whichever file ends up with the bytes.
  [[nodiscard]] FileId id() const override { return id_; }
  [[nodiscard]] std::uint64_t size() const override { return changes_->size(); }
  [[nodiscard]] SourceProfile profile() const override {
    return {.max_kept_nbytes = RecentPages::kMostReadNbytes};
  }
  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const override {
    return changes_->read_up_to(offset, out);
  }

  // Whether that is the file which the next commit changes or replaces. Any thread may ask.
  [[nodiscard]] bool commits_to(FileId file) const;

  [[nodiscard]] bool is_nameless() const { return is_nameless_; }

  // The result is valid until the next commit, roll-back or reload.
  [[nodiscard]] UncommittedBytes& changes() { return *changes_; }

  // A change to `disk` makes the earlier commits durable too.
  void set_durability(Durability durability);

  // After a failure the changes are still there to be committed, unless is_in_doubt().
  void commit(std::uint64_t superblock_offset);

  // Whether a commit failed at a point from which only roll_back() leads on.
  [[nodiscard]] bool is_in_doubt() const { return is_in_doubt_; }

  // Whether it had begun to count then. Nothing must change until it is finished.
  [[nodiscard]] bool is_unfinished() const { return unfinished_.has_value(); }

  // Returns to the last commit. If the one that failed had begun to count, this finishes it.
  void roll_back();

  // Starts afresh, after others may have changed the file.
  void reload(const FoundState& found);

  // Lets other readers in, and gives up a file that was to be replaced.
  void let_go();

  WritableFile& disk() { return *disk_; }

 private:
  void set_target(std::optional<FileId> target);
  [[nodiscard]] bool publish(CommittedState next);
  void copy_into_replaced(CommittedState next);

  [[nodiscard]] std::uint64_t log_start_for(CommittedState next) const;

  // Leaves the log in `unfinished_`, durable but not yet applied.
  void write_log(WritableFile& file, CommittedState next,
                 FunctionRef<void(CommitLog::Builder&)> fill, FunctionRef<void()> take_back);
  void finish_commit();
  void make_name_durable();
  void sync(WritableFile& file);
  void start_from(CommittedState state);

  std::unique_ptr<WritableFile> replaced_;
  std::unique_ptr<WritableFile> disk_;
  std::unique_ptr<WritableFile> id_holder_;  // A spent replacement, so that no file reuses its id.
  FileId id_;
  bool is_nameless_;
  Durability durability_ = Durability::disk;
  bool has_left_out_sync_ = false;
  bool is_name_durable_ = true;
  bool is_in_doubt_ = false;

  CommittedState committed_;  // These two are about `replaced_` while there is that.
  std::optional<TailClaim> claim_;
  std::optional<UncommittedBytes> changes_;
  std::optional<std::pair<CommitLog, CommittedState>> unfinished_;
  // This is known once the log has been cut off, after which a step of the commit can still fail.
  std::optional<bool> is_claim_left_;

  mutable std::mutex target_mutex_;
  std::optional<FileId> target_;
};

}  // namespace slab
