#include "format/whole_file/committed_state.hpp"

#include <algorithm>
#include <set>

#include "format/checksum.hpp"
#include "format/dataset/attribute.hpp"
#include "format/group/group.hpp"
#include "format/index/chunk_index.hpp"

namespace slab {
namespace {

// Shows only the first bytes of a file, which it borrows.
class FileStart final : public ByteSource {
 public:
  FileStart(const ByteSource& file, std::uint64_t nbytes) : file_(file), nbytes_(nbytes) {}

  [[nodiscard]] FileId id() const override { return file_.id(); }
  [[nodiscard]] std::uint64_t size() const override { return nbytes_; }
  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const override {
    return file_.read_up_to(offset,
                            out.first(std::min(out.size(), nbytes_ - std::min(nbytes_, offset))));
  }

 private:
  const ByteSource& file_;
  std::uint64_t nbytes_;
};

void check_storage(const ObjectHeader& object) {
  const DatasetHeader dataset(object);
  if (!dataset.external_segments.empty()) return;
  open_chunk_index(object.file(), dataset)
      ->for_each([&](Coordinates /*chunk*/, const ChunkLocation& location) {
        if (location.is_written()) {
          object.file().check_range(location.address, location.nbytes, "data");
        }
      });
}

// Checks the object, and returns its links. A feature that we do not support is no sign of damage.
std::vector<Link> check_object(const Container& file, Address address) try {
  const ObjectHeader object(file, address);
  std::ignore = read_attribute_names(object);
  if (object.kind() == ObjectKind::dataset) check_storage(object);
  return object.kind() == ObjectKind::group ? read_links(object) : std::vector<Link>();
} catch (const Error& error) {
  if (error.cause() != Cause::unsupported && error.cause() != Cause::limit) throw;
  return {};
}

}  // namespace

void require_self_contained(const ByteSource& source, std::uint64_t nbytes) {
  const Container file(std::make_shared<FileStart>(source, nbytes), {.nesting = 1024});
  std::set<Address> seen{file.superblock().root};
  for (std::vector<Address> open{file.superblock().root}; !open.empty();) {
    const std::vector<Link> links = check_object(file, open.back());
    open.pop_back();
    for (const Link& link : links) {
      if (link.kind == LinkKind::hard && seen.insert(link.address).second) {
        open.push_back(link.address);
      }
    }
  }
}

std::optional<CommitLog> find_unfinished_commit(const ByteSource& file) {
  const auto has_no_tail = [&file] {
    try {
      return read_superblock(file).file_nbytes == file.size();
    } catch (const Error& error) {
      if (error.is_transient()) throw;
      return false;  // The superblock is torn, and a log would mend it.
    }
  };
  // The end of the file would cost another round trip.
  const SourceProfile profile = file.profile();
  if ((profile.is_remote() || profile.is_slow) && has_no_tail()) return std::nullopt;
  std::optional<CommitLog> log = CommitLog::find(file);
  // A marked file has no superblock to ask, and asking would wait for a torn one to mend.
  if (log && !CommitLog::is_marked(file) && has_no_tail()) log.reset();
  return log;
}

void mark_as_closed(const ByteSource& file, FunctionRef<void(std::uint64_t, Bytes)> write) {
  const Superblock superblock = read_superblock(file);
  const bool is_old = superblock.version < 2;
  const std::size_t flags_at = is_old ? 20 : 11;
  std::vector<Byte> bytes(is_old ? flags_at + 1
                                 : 12 + 4 * superblock.widths.address + kChecksumNbytes);
  file.read(superblock.offset, bytes);
  if (std::exchange(bytes[flags_at], 0) == 0) return;
  if (!is_old) {
    const std::size_t covered = bytes.size() - kChecksumNbytes;
    store(&bytes[covered], lookup3(Bytes(bytes).first(covered)));
  }
  write(superblock.offset, bytes);
}

}  // namespace slab
