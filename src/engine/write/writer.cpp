// A writer's life, commits and failures. write_cache.cpp has its dirty chunks.

#include "engine/write/writer.hpp"

#include "engine/write/opening.hpp"
#include "format/committed_state.hpp"

namespace slab {
namespace {

bool is_refusal(const std::exception_ptr& failure) try {
  std::rethrow_exception(failure);
} catch (const Error& error) {
  return error.cause() == Cause::bad_argument || error.cause() == Cause::unsupported ||
         error.cause() == Cause::limit;
} catch (...) {
  return false;
}

Format format_for(const CommitFile& file, Format wanted) {
  if (file.is_nameless()) return wanted == Format::automatic ? Format::v1_8 : wanted;
  const Superblock superblock = read_superblock(file);
  if (wanted == Format::automatic) return superblock.version < 2 ? Format::earliest : Format::v1_8;
  // With short lengths, libhdf5 cannot open the newer indexes of an unlimited dataset again.
  return superblock.widths.length < 8 ? std::min(wanted, Format::v1_8) : wanted;
}

}  // namespace

Writer::Writer(std::shared_ptr<CommitFile> file, const FileOptions& options)
    : file_(std::move(file)), cache_nbytes_(options.write_cache_nbytes) {}

Writer::~Writer() {
  if (generation_ != fork_generation()) std::ignore = editor_.release();  // It is the parent's.
  drop_editor();
}

std::unique_lock<std::recursive_mutex> Writer::lock() {
  if (generation_ != fork_generation()) {
    fail(Cause::stale, "the file is open for writing in the process that this one was forked from");
  }
  return std::unique_lock(mutex_);
}

void Writer::require_sound() const {
  if (!failure_) return;
  in_context(
      [] {
        return std::string(
            "nothing since the last commit can be kept, so roll back or close. The cause");
      },
      [this] { std::rethrow_exception(failure_); });
}

void Writer::require_alive(const Object& object) const {
  const auto found = died_at_.find(object.address);
  if (found != died_at_.end() && found->second > object.opened_at) {
    fail(Cause::stale, "it has been deleted, or rolled back");
  }
}

void Writer::require_editable(Address object) {
  if (editable_.contains(object)) return;
  edit([&](Editor& editor) { editor.require_object(object); });
  editable_.insert(object);
}

void Writer::note_birth(Address object) {
  born_.push_back(object);
  editable_.insert(object);
}

void Writer::note_death(Address object) {
  editable_.erase(object);
  died_at_[object] = ++death_count_;
  const auto found = states_.find(object);
  if (found == states_.end()) return;
  for (const auto& [chunk, dirty] : found->second.dirty) {
    dirty_nbytes_ -= charge_for(dirty.elements.size());
  }
  states_.erase(found);
}

void Writer::open(const FileOptions& options) {
  if (open_count_++ > 0) return;
  try {
    failure_ = nullptr;
    cache_nbytes_ = options.write_cache_nbytes;
    file_->disk().lock(Lock::exclusive);
    if (!file_->is_nameless()) recover();
    editor_options_ = {format_for(*file_, options.format),
                       false,
                       options.tracks_order,
                       {options.user_block.begin(), options.user_block.end()}};
    edit([](Editor&) {});
    has_changes_ = file_->is_nameless();
  } catch (...) {
    abandon();
    throw;
  }
}

void Writer::recover() {
  clear_up_after_writer(file_->disk());
  file_->reload();
  ++edit_count_;
}

void Writer::open_editor_now() {
  if (editor_ != nullptr) mark_bytes_as_closed();
  editor_.reset();
  editor_options_.creates = file_->size() == 0;
  editor_ = open_editor(file_, editor_options_);
}

void Writer::drop_editor() noexcept {
  if (editor_ == nullptr) return;
  const Libhdf5Turn turn;
  editor_.reset();
}

void Writer::edit(FunctionRef<void(Editor&)> action) {
  const Libhdf5Turn turn;
  ++edit_count_;
  needs_flush_ = true;
  const auto check_disk = [this] {
    if (const std::exception_ptr failure = editor_->io_failure()) {
      failing_for_good([&] { std::rethrow_exception(failure); });
    }
  };
  if (editor_ != nullptr) check_disk();
  if (editor_ == nullptr || editor_->was_shut_down()) {
    failing_for_good([this] { open_editor_now(); });
  }
  try {
    action(*editor_);
  } catch (...) {
    check_disk();
    if (is_refusal(std::current_exception())) throw;
    failing_for_good([] { throw; });
  }
  check_disk();
}

void Writer::write_in_place(std::uint64_t offset, Bytes bytes) {
  failing_for_good([&] { file_->write(offset, bytes); });
}

std::uint64_t Writer::mark_bytes_as_closed() {
  return mark_as_closed(*file_,
                        [this](std::uint64_t offset, Bytes bytes) { file_->write(offset, bytes); });
}

void Writer::bring_up_to_date() {
  require_sound();
  if (!needs_flush_) return;
  failing_for_good([this] {
    edit([](Editor& editor) { editor.flush(); });
    mark_bytes_as_closed();
  });
  needs_flush_ = false;
}

void Writer::commit() {
  require_sound();
  if (!has_changes_) return;
  failing_for_good([this] {
    store_all();
    bool is_closed = false;
    edit([&](Editor& editor) {
      is_closed = editor.must_close_to_commit();
      is_closed ? editor.close() : editor.flush();
    });
    if (is_closed) drop_editor();
    needs_flush_ = false;
    file_->commit(mark_bytes_as_closed());
  });
  has_changes_ = false;
  born_.clear();
}

void Writer::return_to_last_commit() {
  drop_editor();
  states_.clear();
  dirty_nbytes_ = 0;
  for (const Address object : std::exchange(born_, {})) note_death(object);
  has_changes_ = needs_flush_ = false;
  ++edit_count_;
  failure_ = nullptr;
  failing_for_good([this] { file_->roll_back(); });
}

void Writer::roll_back() {
  return_to_last_commit();
  if (file_->size() == 0) edit([](Editor&) {});  // A file that is to replace another starts anew.
}

void Writer::abandon() noexcept {
  if (generation_ != fork_generation()) return;
  const std::scoped_lock lock(mutex_);
  if (--open_count_ > 0) return;
  try {
    return_to_last_commit();
    file_->let_go();
  } catch (...) {  // The next writer clears up.
    if (!failure_) failure_ = std::current_exception();
  }
}

void Writer::close() {
  try {
    commit();
  } catch (...) {
    abandon();
    throw;
  }
  abandon();
}

}  // namespace slab
