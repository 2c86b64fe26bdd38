#include "write/session/recovery.hpp"

#include "file/file.hpp"
#include "format/whole_file/committed_state.hpp"
#include "io/disk/disk_file.hpp"

namespace slab {
namespace {

void finish_dead_writers_commit(WritableFile& disk) {
  const std::optional<CommitLog> log = find_unfinished_commit(disk);
  if (!log) return;
  if (!disk.is_locked()) {
    fail(Cause::locked,
         "the file is locked: a writer is in the middle of a commit, or has died there. If it has "
         "ended, run `h5slab recover` on the file");
  }
  log->apply(disk);
}

CommittedState sound_state(WritableFile& disk, TailClaim::IfUnknown if_unknown) {
  const Superblock superblock = Container({std::shared_ptr<void>(), &disk}, {}).superblock();
  if (superblock.open_for_writing || superblock.has_swmr_writer) {
    fail(Cause::locked,
         "the file is marked as open for writing by libhdf5: its writer is still running or has "
         "crashed; see h5clear");
  }
  if (disk.size() != superblock.file_nbytes) {
    TailClaim::require_none_alive(disk, superblock.file_nbytes, if_unknown);
    // A libhdf5 writer that died can leave data there, which its structures point to.
    in_context(
        [] {
          return std::string(
              "there are bytes past the file's end, which may be data; `h5clear --increment` keeps "
              "them. The sign");
        },
        [&] { require_self_contained(disk, superblock.file_nbytes); });
  }
  return {superblock.file_nbytes, superblock.offset};
}

}  // namespace

FoundState state_to_update(WritableFile& disk) {
  finish_dead_writers_commit(disk);
  const Sighting seen(disk);
  return {seen, sound_state(disk, TailClaim::IfUnknown::refuse)};
}

bool holds_nothing(const WritableFile& disk) {
  return disk.size() == 0 || TailClaim::is_at(disk, 0);
}

FoundState state_to_replace(WritableFile& disk) {
  Superblock superblock;
  try {
    finish_dead_writers_commit(disk);
    superblock = read_superblock(disk);
  } catch (const Error& error) {
    if (error.cause() == Cause::io || error.cause() == Cause::locked) throw;
  }
  const Sighting seen(disk);
  TailClaim::require_none_alive(disk, superblock.file_nbytes, TailClaim::IfUnknown::refuse);
  return {seen, {seen.nbytes, superblock.offset}};
}

bool recover_file(const std::string& path) {
  return naming_the_file(path, [&] {
    const auto disk = open_writable_file(path, locking_from_environment());
    const std::optional<CommitLog> log = find_unfinished_commit(*disk);
    if (log) log->apply(*disk);
    const std::uint64_t nbytes =
        TailClaim::is_at(*disk, 0) ? 0 : sound_state(*disk, TailClaim::IfUnknown::ignore).nbytes;
    if (disk->size() == nbytes) return log.has_value();
    disk->resize(nbytes);
    disk->sync();
    return true;
  });
}

}  // namespace slab
