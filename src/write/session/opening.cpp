#include "write/session/opening.hpp"

#include <array>
#include <atomic>

#include "file/committed_bytes.hpp"
#include "io/disk/disk_file.hpp"
#include "write/session/recovery.hpp"
#include "write/session/writer.hpp"

namespace slab {
namespace {

class WriterRegistry {
 public:
  std::shared_ptr<Writer> find(const std::string& path) {
    if (!was_used_) return nullptr;  // So a program that only reads takes no lock.
    const std::optional<FileId> id = id_of_path(path);
    if (!id) return nullptr;
    const Entry entry = entry_of(*id);
    const std::shared_ptr<Writer> writer = entry.writer.lock();
    // One that another thread is destroying still has the file's lock.
    if (writer == nullptr && entry.is_gone != nullptr) entry.is_gone->wait(false);
    return writer != nullptr && writer->session().file()->commits_to(*id) ? writer : nullptr;
  }

  // A file that is being replaced has one id before its first commit, and may have another after.
  std::shared_ptr<Writer> add(std::unique_ptr<Writer> made, std::optional<FileId> old) {
    const FileId id = made->bytes()->id();
    const auto is_gone = std::make_shared<std::atomic<bool>>();
    std::shared_ptr<Writer> writer(made.release(), [is_gone](const Writer* last) {
      delete last;
      *is_gone = true;
      is_gone->notify_all();
    });
    const std::scoped_lock lock(mutex_);
    std::erase_if(writers_, [](const auto& entry) { return entry.second.is_gone->load(); });
    writers_[id] = writers_[old.value_or(id)] = {writer, is_gone};
    was_used_ = true;
    return writer;
  }

  // Threads that open files of one name take turns, so that the later ones find the first's writer.
  [[nodiscard]] std::unique_lock<std::mutex> turn_to_open(const std::string& path) {
    const std::size_t hash = hash_value(std::filesystem::path(path).filename());
    return std::unique_lock(opening_[hash % opening_.size()]);
  }

 private:
  struct Entry {
    std::weak_ptr<Writer> writer;
    std::shared_ptr<std::atomic<bool>> is_gone;
  };

  Entry entry_of(FileId id) {
    const std::scoped_lock lock(mutex_);
    const auto found = writers_.find(id);
    return found != writers_.end() ? found->second : Entry();
  }

  std::atomic<bool> was_used_ = false;
  std::mutex mutex_;
  std::map<FileId, Entry> writers_;
  std::array<std::mutex, 64> opening_;
};

constinit ProcessGlobal<WriterRegistry> writer_registry;

// `file` is either new, or there to be updated or replaced as the mode says.
std::shared_ptr<CommitFile> commit_file_on(std::unique_ptr<WritableFile> file, bool is_new,
                                           const FileOptions& options) {
  const auto wrapped = [&](std::unique_ptr<WritableFile> disk) {
    return options.wrap_disk ? options.wrap_disk(std::move(disk)) : std::move(disk);
  };
  if (is_new) return std::make_shared<CommitFile>(wrapped(std::move(file)));
  const bool keeps_it = options.mode == OpenMode::update ||
                        (options.mode == OpenMode::update_or_create && !holds_nothing(*file));
  if (keeps_it) {
    const FoundState unread{Sighting(*file), {}};  // Each first open of the writer reads it.
    return std::make_shared<CommitFile>(wrapped(std::move(file)), unread);
  }
  const FoundState state = state_to_replace(*file);
  std::unique_ptr<WritableFile> replacement = wrapped(file->make_replacement());
  return std::make_shared<CommitFile>(std::move(replacement), wrapped(std::move(file)), state);
}

std::shared_ptr<CommitFile> open_commit_file(const std::string& path, const FileOptions& options,
                                             bool exists) {
  const Locking locking = locking_from_environment();
  const bool is_new = !exists && options.mode != OpenMode::update;
  return commit_file_on(is_new ? make_new_file(path, locking) : open_writable_file(path, locking),
                        is_new, options);
}

// The result counts one more open.
std::shared_ptr<Writer> open_writer(const std::string& path, const FileOptions& options) {
  auto turn = writer_registry.get().turn_to_open(path);
  const std::optional<FileId> old = id_of_path(path);
  const bool exists = old.has_value();
  if (exists && options.mode == OpenMode::create) fail(Cause::exists, "the file exists");
  std::shared_ptr<Writer> writer = writer_registry.get().find(path);
  if (writer != nullptr && options.mode == OpenMode::replace) {
    fail(Cause::locked, "the file is locked: this process has handles to it that are still open");
  }
  if (writer == nullptr) {
    writer = writer_registry.get().add(
        std::make_unique<Writer>(open_commit_file(path, options, exists)), old);
  } else {
    turn.unlock();  // The writer may be busy for long.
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

}  // namespace

std::shared_ptr<const File> open_file(const std::string& path, const FileOptions& options) {
  return naming_the_file(path, [&]() -> std::shared_ptr<const File> {
    const bool writes = options.mode != OpenMode::read;
    if (is_url(path)) {
      if (writes)
        fail(Cause::unsupported, "a URL can only be read; write a local file, and upload that");
      return File::open_committed(path, with_given_path(options, path));
    }
    if (is_url_after_stray_text(path) && !id_of_path(path)) {
      fail(Cause::no_file, "no such file; to open it as a URL, remove what stands before that");
    }
    const std::shared_ptr<Writer> writer =
        writes ? open_writer(path, options) : writer_registry.get().find(path);
    if (writer == nullptr || writer->open_count() == 0) return File::open_committed(path, options);
    try {
      const auto lock = writer->lock();
      writer->flush_structure();
      return std::make_shared<File>(path, writer->bytes(), options, writer);
    } catch (...) {
      if (writes) writer->leave();
      throw;
    }
  });
}

std::shared_ptr<const File> open_bytes_to_read(const std::string& name,
                                               std::shared_ptr<const ByteSource> bytes,
                                               FileOptions options) {
  options.is_in_memory = true;
  return naming_the_file(name, [&] {
    return std::make_shared<File>(name, with_unfinished_commit(std::move(bytes)), options);
  });
}

std::shared_ptr<const File> open_bytes(const std::string& name, std::unique_ptr<WritableFile> bytes,
                                       FileOptions options) {
  if (options.mode == OpenMode::read) return open_bytes_to_read(name, std::move(bytes), options);
  options.is_in_memory = true;
  return naming_the_file(name, [&] {
    const bool is_new = options.mode != OpenMode::update && bytes->size() == 0;
    if (!is_new && options.mode == OpenMode::create) fail(Cause::exists, "the file is not empty");
    const auto writer = std::make_shared<Writer>(commit_file_on(std::move(bytes), is_new, options));
    const auto lock = writer->lock();
    writer->open(options);
    try {
      if (is_new) writer->commit();
      writer->flush_structure();
      return std::make_shared<File>(name, writer->bytes(), options, writer);
    } catch (...) {
      writer->leave();
      throw;
    }
  });
}

}  // namespace slab
