#include "file/file.hpp"

#include "format/whole_file/committed_state.hpp"
#include "io/file_watch.hpp"
#include "io/http/remote_file.hpp"
#include "io/local_file.hpp"

namespace slab {
namespace {

// A live file is read afresh each time, so it has no state to fall behind.
bool are_of_one_state(const File& earlier, const File& later) {
  const FileWatch* const before = earlier.container().source().watch();
  const FileWatch* const now = later.container().source().watch();
  return earlier.container().is_live() || before == nullptr || now == nullptr ||
         stamp_of(before->at_open()).modified_at == stamp_of(now->at_open()).modified_at;
}

}  // namespace

std::shared_ptr<const File> File::open_committed(const std::string& path,
                                                 const FileOptions& options) {
  std::shared_ptr<const ByteSource> source =
      is_url(path)
          ? open_remote_file(path, options.storage)
          : open_local_file(path, options.ignore_locks ? Locking::off : locking_from_environment());
  if (std::optional<CommitLog> log = find_unfinished_commit(*source)) {
    source = std::move(*log).view(source);
  }
  return std::make_shared<File>(path, std::move(source), options);
}

File::File(std::string path, std::shared_ptr<const ByteSource> source, FileOptions options,
           std::shared_ptr<WriterView> writer, JoinedInputs inputs)
    : url_(is_url(path) && !options.is_in_memory ? path : ""),
      path_(is_url(path) ? without_secrets(path) : std::move(path)),
      options_(std::move(options)),
      writer_(std::move(writer)),
      inputs_(std::move(inputs)),
      snapshot_(std::make_unique<Snapshot>(std::move(source), options_.limits,
                                           writer_ != nullptr ? writer_->edit_count() : 0)) {
  if (container().superblock().open_for_writing && !options_.ignore_locks) {
    fail(Cause::locked,
         "the file is marked as open for writing: its writer is still running or has crashed; the "
         "option ignore_locks reads it as it is");
  }
  std::error_code ignored;
  if (!path_.starts_with('/') && !is_remote() && !options_.is_in_memory)
    working_folder_ = std::filesystem::current_path(ignored);
}

void File::follow_writer() const {
  writer_->flush_structure();
  if (snapshot_->version() != writer_->edit_count()) take_snapshot();
}

void File::follow_writer_for(Address object) const {
  if (writer_ == nullptr) return;
  if (writer_->needs_flush_for(object)) writer_->flush_structure();
  if (snapshot_->version() < writer_->flushed_at()) take_snapshot();
}

void File::follow_writer_for_contents(Address object) const {
  if (writer_ != nullptr && writer_->has_mixed_bytes()) writer_->flush_structure();
  follow_writer_for(object);
}

void File::take_snapshot() const {
  snapshot_ = std::make_unique<Snapshot>(writer_->bytes(), options_.limits, writer_->edit_count());
}

std::shared_ptr<const File> File::open_input(const std::string& name) const {
  const auto url = inputs_.urls_by_name.find(name);
  return open_other(url != inputs_.urls_by_name.end() ? url->second : name);
}

std::shared_ptr<const File> File::open_other(const std::string& path) const {
  // Another file that this process is writing stays locked: following a link would need its turn.
  if (writer_ != nullptr && writer_->writes_to(path)) return shared_from_this();
  FileOptions options = options_;
  options.mode = OpenMode::read;
  options.is_in_memory = false;
  if (joins_inputs()) options = with_given_path(std::move(options), path);
  std::shared_ptr<const File> opened =
      naming_the_file(path, [&] { return open_committed(path, options); });
  OtherOpens& others = others_.get();
  const std::scoped_lock lock(others.mutex);
  std::weak_ptr<const File>& known = others.files[opened->container().source().id()];
  if (auto shared = known.lock(); shared != nullptr && are_of_one_state(*shared, *opened)) {
    return shared;
  }
  known = opened;
  return opened;
}

}  // namespace slab
