#include "format/committed_state.hpp"

#include "format/checksum.hpp"
#include "format/superblock.hpp"

namespace slab {

std::optional<CommitLog> find_unfinished_commit(const ByteSource& file) {
  std::optional<CommitLog> log = CommitLog::find(file);
  try {
    if (log && read_superblock(file).file_nbytes == file.size()) log.reset();
  } catch (const Error& error) {
    if (error.cause() == Cause::io) throw;  // Otherwise the superblock is torn, and the log mends it.
  }
  return log;
}

std::uint64_t mark_as_closed(const ByteSource& file, FunctionRef<void(std::uint64_t, Bytes)> write) {
  const Superblock superblock = read_superblock(file);
  const bool is_old = superblock.version < 2;
  const std::size_t flags_at = is_old ? 20 : 11;
  std::vector<Byte> bytes(is_old ? flags_at + 1 : 12 + 4 * superblock.widths.address + kChecksumNbytes);
  file.read(superblock.offset, bytes);
  if (std::exchange(bytes[flags_at], 0) == 0) return superblock.offset;
  if (!is_old) {
    const std::size_t covered = bytes.size() - kChecksumNbytes;
    store(&bytes[covered], lookup3(Bytes(bytes).first(covered)));
  }
  write(superblock.offset, bytes);
  return superblock.offset;
}

}  // namespace slab
