#include "file/origin.hpp"

#include <set>
#include <variant>

#include "base/parallel.hpp"
#include "file/open_sources.hpp"
#include "file/other_files.hpp"
#include "format/checksum.hpp"
#include "format/dataset/virtual_sources.hpp"
#include "io/live/pinned_file.hpp"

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

// Returns an origin that has only what follows from the file's names and its first bytes.
Origin locate_bytes(const ByteSource& bytes, const std::filesystem::path& path,
                    const FileWatch* watch) {
  constexpr std::size_t kHeadNbytes = 16 * kKiB;
  Origin origin{.path = path,
                .has_moved = bytes.id().is_on_disk() && id_of_path(path) != bytes.id()};
  if (watch != nullptr && origin.has_moved) {
    if (auto moved = watch->whereabouts(); id_of_path(moved) == bytes.id()) {
      origin.path = std::move(moved);
    }
  }
  Buffer head(kHeadNbytes);
  origin.head_checksum = lookup3(head.bytes().first(bytes.read_up_to(0, head.bytes())));
  return origin;
}

Origin origin_of_pin(const PinnedFile& pin, const std::filesystem::path& path) {
  Origin origin = locate_bytes(pin, path, &pin.disk());
  origin.at_open = origin.now = pin.status();
  origin.commit = pin.commit();
  origin.is_settled = true;
  return origin;
}

Origin origin_of_bytes(const ByteSource& bytes, const std::filesystem::path& path, bool is_live) {
  const FileWatch* const watch = bytes.watch();
  const std::optional<FileStamp> settled =
      watch != nullptr && !is_live ? watch->settle(FileWatch::Patience::seconds) : std::nullopt;
  Origin origin = locate_bytes(bytes, path, watch);
  origin.is_live = is_live;
  origin.now = status_of_bytes(bytes, path);
  origin.at_open = watch != nullptr ? watch->at_open() : origin.now;
  // A remote file's version is part of its id.
  origin.is_settled = settled == stamp_of(origin.now) || bytes.profile().is_remote();
  return origin;
}

bool may_be_remote(const File& from, const std::string& name) {
  return from.is_remote() || is_url(name);
}

// What keeps a source from being read is for the read to report. But a server's passing failure
// must not make a file seem missing.
template <class Action>
bool succeeds(bool is_remote, const Action& action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    if (error.cause() == Cause::cancelled || (is_remote && error.is_transient())) throw;
    return false;
  }
}

struct ExaminedSource {
  std::shared_ptr<const File> file;  // This is the file that is named, if it opens.
  Origin named;
  std::optional<Dataset> found;  // A link may have led on from that file.
};

std::filesystem::path expected_place(const File& from, const std::string& name) {
  if (is_url(name)) return without_secrets(name);
  return from.absolute_path().parent_path() / name;
}

ExaminedSource examine_source(const std::shared_ptr<const File>& from,
                              const VirtualSource& source) {
  ExaminedSource it{nullptr, {.path = expected_place(*from, source.file)}, std::nullopt};
  succeeds(may_be_remote(*from, source.file), [&] {
    it.file = source.file == "." ? from : open_linked_file(*from, source.file, "HDF5_VDS_PREFIX");
    it.named = origin_of(*it.file, 0);
    const Object object = Object::root(it.file).open(source.dataset);
    it.found.emplace(object, "", DatasetHeader(object.header(ObjectKind::dataset)));
    if (object.file == it.file) it.named.address = object.address;
  });
  return it;
}

class SourceWalk {
 public:
  SourceWalk(const Dataset& top, FunctionRef<void(const Origin&)> visit)
      : top_(top), visit_(visit) {}

  void visit_sources(const Object& object, const DatasetHeader& header, int depth) {
    if (depth > kMaxVirtualDepth + 1) return;  // A read refuses to go deeper.
    if (!seen_.emplace(object.file->container().source().id(), object.address).second) return;
    for (const ExternalSegment& segment : header.external_segments) {
      visit_raw_data(*object.file, segment.name);
    }
    if (!header.is_virtual()) return;
    constexpr std::size_t kMostTogether = 32;
    std::vector<VirtualSource> waiting;
    const auto visit_waiting = [&] {
      if (!waiting.empty()) visit_together(object.file, std::exchange(waiting, {}), depth);
    };
    for (const VirtualSource& source :
         read_virtual_sources(object.file->container(), header.layout)) {
      std::uint64_t last = 0;  // The first numbered source that is missing counts too.
      const bool is_remote = may_be_remote(*object.file, source.file);
      if (source.is_numbered())
        succeeds(is_remote, [&] { last = count_numbered_sources(object, source); });
      for (std::uint64_t block = 0; block <= last; ++block) {
        if (!is_remote) visit_waiting();  // A writer's turn belongs to this thread.
        waiting.push_back(source.of_block(block));
        if (!is_remote || waiting.size() == kMostTogether) visit_waiting();
      }
    }
    visit_waiting();
  }

 private:
  void visit_raw_data(const File& from, const std::string& name) {
    std::error_code ignored;
    Origin origin{.path = std::filesystem::absolute(find_raw_data(from, name), ignored)};
    succeeds(may_be_remote(from, name), [&] {
      const std::string place = allowed_raw_place(from, name);
      if (is_url(place)) origin.path = without_secrets(place);
      origin = origin_of_bytes(*open_raw_data(from.options(), place), origin.path, false);
    });
    visit_(origin);
  }

  // Remote ones are opened together, since each takes a round trip or more.
  void visit_together(const std::shared_ptr<const File>& from,
                      std::span<const VirtualSource> sources, int depth) {
    std::vector<ExaminedSource> examined(sources.size());
    for_each_task<std::monostate>(
        sources.size(), threads_for_requests(sources.size(), 0),
        [&](std::size_t i, std::monostate) { examined[i] = examine_source(from, sources[i]); });
    for (const ExaminedSource& source : examined) visit_source(source, depth);
  }

  void visit_source(const ExaminedSource& source, int depth) {
    const auto& [file, named, found] = source;
    if (file == nullptr) return visit_(named);
    visit_file(*file, named);
    if (!found) return;
    if (&found->file() != file.get()) {
      visit_file(found->file(), origin_of(found->file(), found->object().address));
    }
    visit_sources(found->object(), found->header(), depth + 1);
  }

  // The caller cannot cheaply ask again about a remote file or a pin, so later reads must get this
  // version.
  void visit_file(const File& file, const Origin& origin) {
    if (file.is_remote() || file.pin() != nullptr) note_source_file(top_, file);
    visit_(origin);
  }

  const Dataset& top_;
  FunctionRef<void(const Origin&)> visit_;
  std::set<std::pair<FileId, Address>> seen_;
};

}  // namespace

struct stat status_of(const File& file) {
  if (file.pin() != nullptr) return file.pin()->status();
  return status_of_bytes(file.container().source(), file.absolute_path());
}

std::uint64_t write_count_of(const File& file) {
  const WriterView* const writer = file.writer();
  return writer != nullptr && writer->open_count() > 0 ? writer->write_call_count() + 1 : 0;
}

std::uint64_t commit_of(const File& file) {
  return file.pin() != nullptr ? file.pin()->commit() : 0;
}

Origin origin_of(const File& file, Address object) {
  const Container& container = file.container();
  const bool was_live = container.superblock().has_swmr_writer || container.is_live();
  const bool is_live = was_live && read_superblock(container.source()).has_swmr_writer;
  Origin origin = file.pin() != nullptr
                      ? origin_of_pin(*file.pin(), file.absolute_path())
                      : origin_of_bytes(container.source(), file.absolute_path(), is_live);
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
               SourceWalk(dataset, visit).visit_sources(dataset.object(), dataset.header(), 0);
             });
}

}  // namespace slab
