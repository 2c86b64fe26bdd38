#include "engine/write/opening.hpp"

#include "engine/write/writer.hpp"
#include "format/committed_state.hpp"

namespace slab {
namespace {

class WriterRegistry {
 public:
  std::shared_ptr<Writer> find(const std::string& path) {
    if (!was_used_) return nullptr;  // So a program that only reads takes no lock.
    const std::optional<FileId> id = id_of_path(path);
    const std::scoped_lock lock(mutex_);
    const auto found = id ? writers_.find(*id) : writers_.end();
    return found != writers_.end() ? found->second.lock() : nullptr;
  }

  void add(const std::shared_ptr<Writer>& writer) {
    const FileId id = writer->bytes()->id();
    const std::scoped_lock lock(mutex_);
    std::erase_if(writers_, [](const auto& entry) { return entry.second.expired(); });
    writers_[id] = writer;
    was_used_ = true;
  }

 private:
  std::atomic<bool> was_used_ = false;
  std::mutex mutex_;
  std::map<FileId, std::weak_ptr<Writer>> writers_;
};

constinit ProcessGlobal<WriterRegistry> writer_registry;

std::shared_ptr<CommitFile> open_commit_file(const std::string& path, const FileOptions& options,
                                             bool exists) {
  const Locking locking = locking_from_environment();
  const auto wrapped = [&](std::unique_ptr<WritableFile> disk) {
    return options.wrap_disk ? options.wrap_disk(std::move(disk)) : std::move(disk);
  };
  std::unique_ptr<WritableFile> old;
  if (exists || options.mode == OpenMode::update) old = open_writable_file(path, locking);
  const bool keeps_it = options.mode == OpenMode::update ||
                        (options.mode == OpenMode::update_or_create && exists && old->size() > 0);
  if (keeps_it) return std::make_shared<CommitFile>(wrapped(std::move(old)), false);
  return std::make_shared<CommitFile>(wrapped(make_nameless_file(path, locking)), true,
                                      std::move(old));
}

}  // namespace

std::shared_ptr<Writer> find_writer(const std::string& path) {
  return writer_registry.get().find(path);
}

std::shared_ptr<Writer> open_writer(const std::string& path, const FileOptions& options) {
  const bool exists = id_of_path(path).has_value();
  if (exists && options.mode == OpenMode::create) fail(Cause::exists, "the file exists");
  std::shared_ptr<Writer> writer = find_writer(path);
  if (writer != nullptr && options.mode == OpenMode::replace) {
    fail(Cause::locked, "the file is locked: this process has handles to it that are still open");
  }
  if (writer == nullptr) {
    writer = std::make_shared<Writer>(open_commit_file(path, options, exists), options);
    writer_registry.get().add(writer);
  }
  const auto lock = writer->lock();
  writer->open(options);
  try {
    if (!exists) writer->commit();  // Only a name can be locked.
  } catch (...) {
    writer->abandon();
    throw;
  }
  return writer;
}

bool clear_up_after_writer(WritableFile& disk) {
  const std::optional<CommitLog> log = find_unfinished_commit(disk);
  if (log) log->apply(disk);
  const Superblock superblock = Container({std::shared_ptr<void>(), &disk}, {}).superblock();
  if (superblock.open_for_writing || superblock.has_swmr_writer) {
    fail(Cause::locked,
         "the file is marked as open for writing by libhdf5: its writer is still running or has "
         "crashed; see h5clear");
  }
  if (disk.size() == superblock.file_nbytes) return log.has_value();
  // A libhdf5 writer that died can leave data there, which its structures point to.
  in_context(
      [] {
        return std::string(
            "there are bytes past the file's end, which may be data; `h5clear --increment` keeps "
            "them. The sign");
      },
      [&] { require_self_contained(disk, superblock.file_nbytes); });
  disk.resize(superblock.file_nbytes);  // Or new datasets would show its bytes.
  disk.sync();
  return true;
}

bool recover_file(const std::string& path) {
  return naming_the_file(path, [&] {
    return clear_up_after_writer(*open_writable_file(path, locking_from_environment()));
  });
}

}  // namespace slab
