#include "file/origin.hpp"

#include <set>

#include "file/open_sources.hpp"
#include "file/other_files.hpp"
#include "format/checksum.hpp"
#include "format/dataset/virtual_sources.hpp"
#include "io/file_watch.hpp"
#include "io/writable_file.hpp"

namespace slab {
namespace {

// Bytes that a writer or a commit log overlays have no watch, so those go by their path.
struct stat status_of_bytes(const ByteSource& bytes, const std::filesystem::path& path) {
  if (bytes.watch() != nullptr) return bytes.watch()->now();
  struct stat found{};
  if (!bytes.id().is_on_disk()) {
    found.st_dev = bytes.id().device;
    found.st_ino = bytes.id().inode;
    found.st_size = static_cast<off_t>(bytes.size());
    return found;
  }
  if (::stat(path.c_str(), &found) != 0 || stamp_of(found).id != bytes.id()) return {};
  return found;
}

Origin origin_of_bytes(const ByteSource& bytes, const std::filesystem::path& path, bool is_live) {
  constexpr std::size_t kHeadNbytes = 16 * kKiB;
  const FileWatch* const watch = bytes.watch();
  Origin origin{.path = path,
                .has_moved = bytes.id().is_on_disk() && id_of_path(path) != bytes.id(),
                .is_live = is_live};
  const std::optional<FileStamp> settled =
      watch != nullptr && !is_live ? watch->settle(FileWatch::Patience::seconds) : std::nullopt;
  origin.now = status_of_bytes(bytes, path);
  origin.at_open = watch != nullptr ? watch->at_open() : origin.now;
  // A remote file's version is part of its id.
  origin.is_settled = settled == stamp_of(origin.now) || bytes.profile().is_remote();
  if (watch != nullptr && origin.has_moved) {
    if (auto moved = watch->whereabouts(); id_of_path(moved) == bytes.id()) {
      origin.path = std::move(moved);
    }
  }
  Buffer head(kHeadNbytes);
  origin.head_checksum = lookup3(head.bytes().first(bytes.read_up_to(0, head.bytes())));
  return origin;
}

// What keeps a source from being read is for the read to report.
template <class Action>
bool succeeds(const Action& action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    if (error.cause() == Cause::cancelled) throw;
    return false;
  }
}

class SourceWalk {
 public:
  explicit SourceWalk(FunctionRef<void(const Origin&)> visit) : visit_(visit) {}

  void visit_sources(const Object& object, const DatasetHeader& header, int depth) {
    if (depth > kMaxVirtualDepth + 1) return;  // A read refuses to go deeper.
    if (!seen_.emplace(object.file->container().source().id(), object.address).second) return;
    for (const ExternalSegment& segment : header.external_segments) {
      visit_raw_data(*object.file, segment.name);
    }
    if (!header.is_virtual()) return;
    for (const VirtualSource& source :
         read_virtual_sources(object.file->container(), header.layout)) {
      std::uint64_t last = 0;  // The first numbered source that is missing counts too.
      if (source.is_numbered()) succeeds([&] { last = count_numbered_sources(object, source); });
      for (std::uint64_t block = 0; block <= last; ++block) {
        visit_source(object.file, source.of_block(block), depth);
      }
    }
  }

 private:
  void visit_raw_data(const File& from, const std::string& name) {
    std::error_code ignored;
    Origin origin{.path = std::filesystem::absolute(find_raw_data(from, name), ignored)};
    succeeds([&] {
      const std::string place = allowed_raw_place(from, name);
      if (is_url(place)) origin.path = without_secrets(place);
      origin = origin_of_bytes(*open_raw_data(from.options(), place), origin.path, false);
    });
    visit_(origin);
  }

  void visit_source(const std::shared_ptr<const File>& from, const VirtualSource& source,
                    int depth) {
    Origin named{.path = from->absolute_path().parent_path() / source.file};
    std::shared_ptr<const File> file = from;
    std::optional<Dataset> found;
    succeeds([&] {
      if (source.file != ".") file = open_linked_file(*from, source.file, "HDF5_VDS_PREFIX");
      named = origin_of(*file, 0);
      const Object object = Object::root(file).open(source.dataset);
      found.emplace(object, "", DatasetHeader(object.header(ObjectKind::dataset)));
    });
    const bool is_linked = found && &found->file() != file.get();
    if (found && !is_linked) named.address = found->object().address;
    visit_(named);
    if (is_linked) visit_(origin_of(found->file(), found->object().address));
    if (found) visit_sources(found->object(), found->header(), depth + 1);
  }

  FunctionRef<void(const Origin&)> visit_;
  std::set<std::pair<FileId, Address>> seen_;
};

}  // namespace

struct stat status_of(const File& file) {
  return status_of_bytes(file.container().source(), file.absolute_path());
}

std::uint64_t write_count_of(const File& file) {
  const WriterView* const writer = file.writer();
  return writer != nullptr && writer->open_count() > 0 ? writer->write_call_count() + 1 : 0;
}

Origin origin_of(const File& file, Address object) {
  const Container& container = file.container();
  const bool was_live = container.superblock().has_swmr_writer || container.is_live();
  const bool is_live = was_live && read_superblock(container.source()).has_swmr_writer;
  Origin origin = origin_of_bytes(container.source(), file.absolute_path(), is_live);
  origin.address = object;
  origin.write_count = write_count_of(file);
  if (was_live || file.snapshot().was_refreshed()) origin.at_open = origin.now;
  return origin;
}

void for_each_source(const Dataset& dataset, FunctionRef<void(const Origin&)> visit) {
  in_context([&] { return dataset.name_in_messages(); },
             [&] {
               // The walk goes by names, and the dataset may have values from earlier files.
               require_sources_unchanged(dataset);
               SourceWalk(visit).visit_sources(dataset.object(), dataset.header(), 0);
             });
}

}  // namespace slab
