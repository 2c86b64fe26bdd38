#include "engine/write/opening.hpp"

#include "engine/write/recovery.hpp"
#include "engine/write/writer.hpp"

namespace slab {
namespace {

class WriterRegistry {
 public:
  std::shared_ptr<Writer> find(const std::string& path) {
    if (!was_used_) return nullptr;  // So a program that only reads takes no lock.
    const std::optional<FileId> id = id_of_path(path);
    if (!id) return nullptr;
    std::shared_ptr<Writer> writer;  // It may be the last owner, so it outlives the lock.
    const std::scoped_lock lock(mutex_);
    if (const auto found = writers_.find(*id); found != writers_.end()) {
      writer = found->second.lock();
    }
    return writer != nullptr && writer->bytes()->commits_to(*id) ? writer : nullptr;
  }

  // A file that is being replaced has one id before its first commit, and may have another after.
  void add(const std::shared_ptr<Writer>& writer, std::optional<FileId> old) {
    const FileId id = writer->bytes()->id();
    const std::scoped_lock lock(mutex_);
    std::erase_if(writers_, [](const auto& entry) { return entry.second.expired(); });
    writers_[id] = writers_[old.value_or(id)] = writer;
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
  if (keeps_it) return std::make_shared<CommitFile>(wrapped(std::move(old)), CommittedState());
  if (old == nullptr) return std::make_shared<CommitFile>(wrapped(make_new_file(path, locking)));
  const CommittedState state = state_to_replace(*old);
  std::unique_ptr<WritableFile> replacement = wrapped(old->make_replacement());
  return std::make_shared<CommitFile>(std::move(replacement), wrapped(std::move(old)), state);
}

}  // namespace

std::shared_ptr<Writer> find_writer(const std::string& path) {
  return writer_registry.get().find(path);
}

std::shared_ptr<Writer> open_writer(const std::string& path, const FileOptions& options) {
  const std::optional<FileId> old = id_of_path(path);
  const bool exists = old.has_value();
  if (exists && options.mode == OpenMode::create) fail(Cause::exists, "the file exists");
  std::shared_ptr<Writer> writer = find_writer(path);
  if (writer != nullptr && options.mode == OpenMode::replace) {
    fail(Cause::locked, "the file is locked: this process has handles to it that are still open");
  }
  if (writer == nullptr) {
    writer = std::make_shared<Writer>(open_commit_file(path, options, exists), options);
    writer_registry.get().add(writer, old);
  }
  const auto lock = writer->lock();
  writer->open(options);
  try {
    if (!exists) writer->commit();  // Only a name can be locked.
  } catch (...) {
    writer->leave();
    throw;
  }
  return writer;
}

}  // namespace slab
