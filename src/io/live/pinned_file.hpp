// One commit of a file that writers may go on changing. It lays the pages that they have kept over
// the bytes that it reads.
#pragma once

#include <map>
#include <shared_mutex>

#include "base/per_process.hpp"
#include "io/commit/commit_log.hpp"
#include "io/file_watch.hpp"
#include "io/live/custody.hpp"

namespace slab {

// A pin says which commit a reader holds, and where the pages that it may need begin.
struct Pin {
  std::shared_ptr<PageStore> store;
  std::uint64_t position = 0;
  std::uint64_t latest_commit = 0;  // The ledger had this then.

  std::optional<WriterSign> sign;
  struct stat status{};
  std::uint64_t nbytes = 0;
  CommitLog::Head head{};  // Later commits put their mark there before they keep any page.

  // The commit may not have been in place yet. The log is then in memory.
  std::optional<CommitLog> log;
};

// A read fails as "stale" once the commit can no longer be had. The pin lasts until the source is
// destroyed in this process and in every child forked meanwhile.
class PinnedFile final : public ByteSource {
 public:
  // The pin's lock must be one of this descriptor.
  PinnedFile(std::unique_ptr<Descriptor> descriptor, Signals signals, Locking locking, Pin pin);

  [[nodiscard]] FileId id() const override { return stamp_of(pin_.status).id; }
  [[nodiscard]] std::uint64_t size() const override { return pin_.nbytes; }
  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const override;

  // Names the commit, the same way in every process. It is 0 if the file had no writer, and then
  // the status tells its state as it does that of any file.
  [[nodiscard]] std::uint64_t commit() const;
  [[nodiscard]] const struct stat& status() const { return pin_.status; }

  // This watches the file itself, which has moved on.
  [[nodiscard]] const FileWatch& disk() const { return disk_; }
  [[nodiscard]] const std::shared_ptr<PageStore>& store() const { return pin_.store; }
  [[nodiscard]] bool has_writer() const { return signals_.writer().has_value(); }

  // Returns whether a later commit has ended, or this one can no longer be read.
  [[nodiscard]] bool is_outdated() const;

  // Returns whether pinning the file anew would surely give the same.
  [[nodiscard]] bool is_latest() const;

 private:
  struct KeptPages {
    std::shared_mutex mutex;
    std::uint64_t seen_up_to = 0;
    std::map<std::uint64_t, std::uint64_t> positions;  // The keys are offsets in the file.
  };

  [[nodiscard]] bool is_from_emptied_file(Bytes fetched) const;

  // So many of the bytes were `covered` by the fetch. Returns how far the pages carry that on.
  [[nodiscard]] std::size_t overlay_kept_pages(std::uint64_t offset, MutableBytes bytes,
                                               std::size_t covered) const;
  void catch_up(KeptPages& kept, std::uint64_t end) const;
  [[nodiscard]] bool has_lost_pages() const;

  std::unique_ptr<Descriptor> descriptor_;
  Signals signals_;
  Pin pin_;
  Custody custody_;
  FileWatch disk_;
  PerProcess<KeptPages> kept_;
};

}  // namespace slab
