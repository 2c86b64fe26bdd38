#include "file/file.hpp"

#include "file/committed_bytes.hpp"
#include "io/http/remote_file.hpp"
#include "io/live/page_keeper.hpp"

namespace slab {
namespace {

// Each takes a descriptor. A dataset whose source is past these may become stale instead.
constexpr std::size_t kMostHeldFiles = 128;

// A live file is read afresh each time, so it has no state to fall behind, and a pin is to last.
bool are_of_one_state(const File& earlier, const File& later) {
  const FileWatch* const before = earlier.container().source().watch();
  const FileWatch* const now = later.container().source().watch();
  return earlier.container().is_live() || before == nullptr || now == nullptr ||
         stamp_of(before->at_open()).modified_at == stamp_of(now->at_open()).modified_at;
}

}  // namespace

std::shared_ptr<const File> File::open_committed(const std::string& path,
                                                 const FileOptions& options) {
  return std::make_shared<File>(
      path,
      is_url(path) ? with_unfinished_commit(open_remote_file(path, options.storage))
                   : open_committed_bytes(path, options),
      options);
}

File::File(std::string path, std::shared_ptr<const ByteSource> source, FileOptions options,
           std::shared_ptr<WriterView> writer, JoinedInputs inputs)
    : url_(is_url(path) && !options.is_in_memory ? path : ""),
      path_(is_url(path) ? without_secrets(path) : std::move(path)),
      options_(std::move(options)),
      writer_(std::move(writer)),
      inputs_(std::move(inputs)),
      pin_(dynamic_cast<const PinnedFile*>(source.get())),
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

const FileWatch* File::disk() const {
  if (writer_ != nullptr) return nullptr;
  return pin_ != nullptr ? &pin_->disk() : container().source().watch();
}

bool File::is_replaced() const {
  return disk() != nullptr && disk()->now().st_nlink == 0 && id_of_path(absolute_path());
}

bool File::any_other(FunctionRef<bool(const File&)> has_it) const {
  std::vector<std::shared_ptr<const File>> files;
  {
    OtherOpens& others = others_.get();
    const std::scoped_lock lock(others.mutex);
    for (const auto& [id, known] : others.files) files.push_back(known.lock());
  }
  return std::ranges::any_of(files, [&](const auto& it) { return it != nullptr && has_it(*it); });
}

bool File::holds_commits() const {
  return pin_ != nullptr || any_other(std::mem_fn(&File::holds_commits));
}

bool File::lets_writers_in() const {
  return pin_ != nullptr ||
         (disk() != nullptr && (container().is_live() || options_.ignore_locks)) ||
         any_other(std::mem_fn(&File::lets_writers_in));
}

bool File::is_outdated() const {
  const auto has_been_written = [](const FileWatch& watch) {
    const FileStamp before = stamp_of(watch.at_open());
    const FileStamp now = stamp_of(watch.now());
    return now.modified_at != before.modified_at || now.nbytes != before.nbytes;
  };
  return (pin_ != nullptr ? pin_->is_outdated() : disk() != nullptr && has_been_written(*disk())) ||
         is_replaced() || any_other(std::mem_fn(&File::is_outdated));
}

std::shared_ptr<const ByteSource> File::latest_bytes() const {
  if (is_remote()) return with_unfinished_commit(open_remote_file(url_, options_.storage));
  if (is_replaced()) return open_committed_bytes(absolute_path(), options_, pin_);
  if (disk() == nullptr || (pin_ != nullptr && pin_->is_latest()))
    return container().shared_source();
  const bool is_in_place = id_of_path(absolute_path()) == container().source().id();
  return open_committed_bytes(is_in_place ? absolute_path().string() : disk()->file().own_path(),
                              options_, pin_);
}

// Their next commits can then be waited for, even before anything is read again.
void File::hold_others_of(const File& earlier) const {
  std::vector<std::shared_ptr<const File>> held;
  {
    OtherOpens& others = earlier.others_.get();
    const std::scoped_lock lock(others.mutex);
    held = others.held;
  }
  for (const std::shared_ptr<const File>& file : held) {
    try {
      std::ignore = open_other(file->absolute_path());
    } catch (const Error& error) {
      if (error.cause() == Cause::cancelled) throw;  // The read that needs it reports the rest.
    }
  }
}

std::shared_ptr<const File> File::latest() const {
  if (writer_ != nullptr) return shared_from_this();
  return naming_the_file(path_, [&]() -> std::shared_ptr<const File> {
    std::shared_ptr<const ByteSource> bytes = latest_bytes();
    if (bytes.get() == pin_ && !has_led_elsewhere_) return shared_from_this();
    const auto fresh = std::make_shared<File>(is_remote() ? url_ : path_, std::move(bytes),
                                              options_, nullptr, inputs_);
    fresh->working_folder_ = working_folder_;
    fresh->hold_others_of(*this);
    return fresh;
  });
}

std::shared_ptr<const File> File::open_input(const std::string& name) const {
  const auto url = inputs_.urls_by_name.find(name);
  return open_other(url != inputs_.urls_by_name.end() ? url->second : name);
}

std::shared_ptr<const File> File::open_other(const std::string& path) const {
  // Another file that this process is writing stays locked. Following a link would need its turn,
  // and its last commit would lack the process's own changes.
  if (writer_ != nullptr && writer_->writes_to(path)) return shared_from_this();
  const std::shared_ptr<const File> top = top_.lock();
  const File& owner = top != nullptr ? *top : *this;
  if (owner.pin_ != nullptr && id_of_path(path) == owner.pin_->id())
    return owner.shared_from_this();
  has_led_elsewhere_ = true;
  FileOptions options = options_;
  options.mode = OpenMode::read;
  options.is_in_memory = false;
  if (joins_inputs()) options = with_given_path(std::move(options), path);
  std::shared_ptr<const File> opened = naming_the_file(path, [&] {
    auto file = open_committed(path, options);
    if (file->pin_ != nullptr && !options.swmr &&
        PageKeeper::is_in_this_process(file->pin_->id())) {
      fail_locked_out(Lock::shared);
    }
    return file;
  });
  opened->top_ = owner.weak_from_this();
  // A commit must outlast the files on the way to it, which may be closed and opened again.
  OtherOpens& others = (opened->pin_ != nullptr ? owner : *this).others_.get();
  const std::scoped_lock lock(others.mutex);
  std::weak_ptr<const File>& known = others.files[opened->container().source().id()];
  if (auto shared = known.lock(); shared != nullptr && are_of_one_state(*shared, *opened)) {
    return shared;
  }
  known = opened;
  if (opened->pin_ != nullptr && others.held.size() < kMostHeldFiles) others.held.push_back(opened);
  return opened;
}

}  // namespace slab
