#include "file/committed_bytes.hpp"

#include <fcntl.h>

#include "format/whole_file/committed_state.hpp"
#include "io/borrowed_file.hpp"
#include "io/commit/tail_claim.hpp"
#include "io/live/pinning.hpp"

namespace slab {
namespace {

// Beside a writer the log may be cut off while it is read, and is then one that does not count.
std::optional<CommitLog> find_lasting_log(const ByteSource& disk) try {
  return find_unfinished_commit(disk);
} catch (const Error& error) {
  if (error.cause() != Cause::truncated) throw;
  return std::nullopt;
}

// Bytes past the stated end are a writer's tail if they start with its claim. Others may be data
// that a libhdf5 writer left when it died.
CommittedBytes examine_committed_bytes(const ByteSource& disk, Signals signals) {
  if (std::optional<CommitLog> log = find_lasting_log(disk)) {
    return {log->file_nbytes(), std::move(log)};
  }
  const std::uint64_t stated = read_superblock(disk).file_nbytes;
  const std::uint64_t found = disk.size();
  const bool has_tail = found > stated && (signals.writer() || TailClaim::is_at(disk, stated));
  return {has_tail ? stated : found, std::nullopt};
}

// libhdf5's SWMR writer changes a file in place, in an order that its readers can follow.
bool has_swmr_writer(DescriptorView file) try {
  return read_superblock(BorrowedFile(file.get())).has_swmr_writer;
} catch (const Error& error) {
  if (error.cause() == Cause::io) throw;
  return false;
}

class LocalOpen {
 public:
  LocalOpen(const std::string& path, const FileOptions& options, const PinnedFile* earlier)
      : descriptor_(std::make_unique<Descriptor>(open_existing(path, O_RDONLY))),
        options_(options),
        known_store_(earlier != nullptr ? earlier->store() : nullptr),
        lets_writers_in_(options.swmr || earlier != nullptr) {}

  std::shared_ptr<const ByteSource> run() && {
    const auto attempt = [this] {
      const bool wants_pin =
          signals_->writer() || (lets_writers_in_ && !has_swmr_writer(*descriptor_));
      return wants_pin ? try_with_pin() : try_with_flock();
    };
    if (!(signals_ ? signals_->keep_trying(Signals::Passer::writer, attempt) : try_with_flock())) {
      fail_locked_out(Lock::shared);
    }
    return std::move(bytes_);
  }

 private:
  bool try_with_flock() {
    if (!descriptor_->try_lock(Lock::shared, locking_).has_value()) return false;
    bytes_ = with_unfinished_commit(local_file_on(std::move(descriptor_)));
    return true;
  }

  bool try_with_pin() {
    const auto examine = [&](const ByteSource& disk) {
      return examine_committed_bytes(disk, *signals_);
    };
    try {
      std::optional<Pin> pin =
          try_pinning(*signals_, {locking_, options_.kept_nbytes, known_store_, examine});
      if (!pin) return false;
      bytes_ = std::make_shared<PinnedFile>(std::move(descriptor_), *signals_, locking_,
                                            *std::move(pin));
      return true;
    } catch (const NoSharedMemory& error) {
      if (!signals_->writer() || options_.ignore_locks) return try_with_flock();
      fail(Cause::locked, "the file is locked: it cannot be read beside its writer, since {}",
           error.what());
    }
  }

  std::unique_ptr<Descriptor> descriptor_;
  const FileOptions& options_;
  std::shared_ptr<PageStore> known_store_;
  bool lets_writers_in_;
  Locking locking_ = options_.ignore_locks ? Locking::off : locking_from_environment();
  std::optional<Signals> signals_ = Signals::on(*descriptor_);
  std::shared_ptr<const ByteSource> bytes_;
};

}  // namespace

std::shared_ptr<const ByteSource> with_unfinished_commit(std::shared_ptr<const ByteSource> bytes) {
  std::optional<CommitLog> log = find_unfinished_commit(*bytes);
  return log ? std::move(*log).view(std::move(bytes)) : bytes;
}

std::shared_ptr<const ByteSource> open_committed_bytes(const std::string& path,
                                                       const FileOptions& options,
                                                       const PinnedFile* earlier) {
  return LocalOpen(path, options, earlier).run();
}

}  // namespace slab
