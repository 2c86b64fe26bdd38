#include "file/file.hpp"

#include "file/access.hpp"
#include "format/whole_file/committed_state.hpp"
#include "io/local_file.hpp"
#include "write/opening.hpp"
#include "write/writer.hpp"

namespace slab {

namespace {

std::shared_ptr<const File> open_for_reading(const std::string& path, const FileOptions& options) {
  std::shared_ptr<const ByteSource> source =
      open_local_file(path, options.ignore_locks ? Locking::off : locking_from_environment());
  if (std::optional<CommitLog> log = find_unfinished_commit(*source)) {
    source = std::move(*log).view(source);
  }
  return std::make_shared<File>(path, std::move(source), options);
}

}  // namespace

std::shared_ptr<const File> File::open(const std::string& path, const FileOptions& options) {
  return naming_the_file(path, [&]() -> std::shared_ptr<const File> {
    const std::shared_ptr<Writer> writer =
        options.mode == OpenMode::read ? find_writer(path) : open_writer(path, options);
    if (writer == nullptr || writer->open_count() == 0) return open_for_reading(path, options);
    try {
      const auto lock = writer->lock();
      writer->bring_up_to_date();
      return std::make_shared<File>(path, writer->bytes(), options, writer);
    } catch (...) {
      if (options.mode != OpenMode::read) writer->leave();
      throw;
    }
  });
}

File::File(std::string path, std::shared_ptr<const ByteSource> source, FileOptions options,
           std::shared_ptr<Writer> writer)
    : path_(std::move(path)),
      options_(std::move(options)),
      writer_(std::move(writer)),
      seen_edits_(writer_ != nullptr ? writer_->edit_count() : 0),
      container_(std::make_unique<Container>(std::move(source), options_.limits)),
      chunk_cache_(options_.chunk_cache_nbytes) {
  if (container_->superblock().open_for_writing && !options_.ignore_locks) {
    fail(Cause::locked,
         "the file is marked as open for writing: its writer is still running or has crashed; the "
         "option ignore_locks reads it as it is");
  }
  std::error_code ignored;
  if (!path_.starts_with('/')) working_folder_ = std::filesystem::current_path(ignored);
}

std::shared_ptr<const File> File::open_other(const std::filesystem::path& path) const {
  // Another file that this process is writing stays locked: following a link would need its turn.
  if (writer_ != nullptr && find_writer(path) == writer_) return shared_from_this();
  FileOptions options = options_;
  options.mode = OpenMode::read;
  std::shared_ptr<const File> opened =
      naming_the_file(path, [&] { return open_for_reading(path, options); });
  Others& others = others_.get();
  const std::scoped_lock lock(others.mutex);
  std::weak_ptr<const File>& known = others.files[opened->container().source().id()];
  if (auto shared = known.lock()) return shared;
  known = opened;
  return opened;
}

void File::follow_writer() const {
  writer_->bring_up_to_date();
  // Its tiles are found by their coordinates, so they would hide a chunk that is not stored yet.
  if (std::exchange(seen_write_calls_, writer_->write_calls) != writer_->write_calls) {
    device_cache_.clear();
  }
  if (seen_edits_ == writer_->edit_count()) return;
  container_ =
      std::make_unique<Container>(writer_->bytes(), options_.limits);  // Addresses are reused.
  chunk_cache_.clear();
  seen_edits_ = writer_->edit_count();
}

void File::refresh() const {
  container_->refresh();
  chunk_cache_.clear();
  device_cache_.clear();
}

}  // namespace slab
