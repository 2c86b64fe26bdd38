// A writer's life, commits and failures. write_cache.cpp has its dirty chunks.

#include "write/writer.hpp"

#include "format/whole_file/committed_state.hpp"
#include "write/recovery.hpp"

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
      [this]() -> std::string {
        return file_->is_unfinished()
                   ? "the last commit is unfinished, so commit again or close. The cause"
                   : "nothing since the last commit can be kept, so roll back or close. The cause";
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
  if (is_own(object) || editable_.contains(object)) return;
  ask([&](Editor& editor) { editor.require_object(object); });
  editable_.insert(object);
}

void Writer::continue_heap(Editor& editor, Address owner, std::function<void(Editor&)> read_back) {
  if (last_heap_use_ && !last_heap_use_->is_known_to_editor) last_heap_use_->read_back(editor);
  last_heap_use_ = {owner, std::move(read_back)};
}

void Writer::note_change() {
  has_changes_ = true;
  sharing.note_change();
}

void Writer::note_birth(Address object) {
  born_.push_back(object);
  own_.insert(object);
}

void Writer::note_death(Address object) {
  own_.erase(object);
  editable_.erase(object);
  if (last_heap_use_ && last_heap_use_->owner == object) last_heap_use_.reset();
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
    if (!file_->is_nameless()) file_->reload(state_to_update(file_->disk()));
    ++edit_count_;
    editor_options_ = {format_for(*file_, options.format),
                       false,
                       options.tracks_order,
                       {options.user_block.begin(), options.user_block.end()}};
    ask([](Editor&) {});
    has_changes_ = file_->is_nameless();
  } catch (...) {
    leave();
    throw;
  }
}

void Writer::open_editor_now() {
  if (editor_ != nullptr) mark_bytes_as_closed();
  editor_.reset();
  editor_options_.creates = file_->size() == 0;
  editor_ = open_editor(file_, editor_options_);
  ++edit_count_;
  if (last_heap_use_) last_heap_use_->is_known_to_editor = false;
  if (editor_options_.creates) {
    needs_flush_ = true;
  } else {
    mark_bytes_as_closed();
  }
}

void Writer::drop_editor() noexcept {
  if (editor_ == nullptr) return;
  const Libhdf5Turn turn;
  editor_.reset();
}

// The caller has a Libhdf5Turn.
void Writer::run_editor(FunctionRef<void(Editor&)> action) {
  // Without a savepoint there is no way back from these.
  const auto gravely = [this](const auto& step) { savepoint_ ? step() : failing_for_good(step); };
  const auto check_disk = [&] {
    if (const std::exception_ptr failure = editor_->io_failure()) {
      gravely([&] { std::rethrow_exception(failure); });
    }
  };
  if (editor_ != nullptr) check_disk();
  if (editor_ == nullptr || editor_->was_shut_down()) gravely([this] { open_editor_now(); });
  try {
    action(*editor_);
  } catch (...) {
    check_disk();
    if (!is_refusal(std::current_exception())) gravely([] { throw; });
    throw;
  }
  check_disk();
}

void Writer::ask(FunctionRef<void(Editor&)> action) {
  const Libhdf5Turn turn;
  run_editor(action);
}

void Writer::edit(FunctionRef<void(Editor&)> action) {
  if (!savepoint_) file_->changes().catch_up();
  const Libhdf5Turn turn;
  ++edit_count_;
  needs_flush_ = true;
  run_editor(action);
}

void Writer::edit_undoably(FunctionRef<void(Editor&)> action) {
  undoably([&] { edit(action); });
}

void Writer::edit_to_delete(FunctionRef<void(Editor&)> action) {
  undoably([&] { edit(action); }, IfFull::wait_too);
}

void Writer::undoably(FunctionRef<void()> change, IfFull if_full) {
  if (savepoint_) return change();
  bring_up_to_date();
  file_->changes().set_savepoint(if_full);
  savepoint_ = {edit_count_, use_count_, born_.size(), has_changes_};
  try {
    change();
  } catch (...) {
    const Savepoint savepoint = std::exchange(savepoint_, std::nullopt).value();
    failing_for_good([&] { return_to(savepoint); });
    throw;
  }
  savepoint_.reset();
  file_->changes().release_savepoint();
}

// libhdf5 had been flushed then, so it can start anew from the bytes alone.
void Writer::return_to(const Savepoint& savepoint) {
  if (edit_count_ != savepoint.edit_count) drop_editor();
  needs_flush_ = false;
  has_changes_ = savepoint.had_changes;
  ++edit_count_;
  for (DatasetState* state : savepoint.pushed_shapes) state->has_grown = true;
  forget_chunks_used_after(savepoint.use_count);
  for (; born_.size() > savepoint.born_count; born_.pop_back()) note_death(born_.back());
  file_->changes().return_to_savepoint();
}

void Writer::write_in_place(std::uint64_t offset, Bytes bytes) {
  file_->changes().write(offset, bytes);
}

void Writer::mark_bytes_as_closed() {
  mark_as_closed(*file_,
                 [this](std::uint64_t offset, Bytes bytes) { write_in_place(offset, bytes); });
}

void Writer::bring_up_to_date() {
  require_sound();
  if (!needs_flush_) return;
  const auto flush = [this] {
    const Libhdf5Turn turn;
    ++edit_count_;
    bool is_still_open = true;
    run_editor([&](Editor& editor) { is_still_open = editor.flush(); });
    if (!is_still_open) editor_.reset();
    mark_bytes_as_closed();
  };
  savepoint_ ? flush() : failing_for_good(flush);
  needs_flush_ = false;
}

void Writer::commit() {
  if (file_->is_unfinished()) {
    file_->roll_back();
    failure_ = nullptr;
    has_changes_ = false;
    born_.clear();
  }
  require_sound();
  if (!has_changes_) return;
  store_all();
  bring_up_to_date();
  try {
    file_->commit(read_superblock(*file_).offset);
  } catch (...) {
    if (file_->is_in_doubt()) failing_for_good([] { throw; });
    throw;
  }
  has_changes_ = false;
  born_.clear();
}

void Writer::return_to_last_commit() {
  drop_editor();
  states_.clear();
  kept.clear();
  ++roll_back_count_;
  dirty_nbytes_ = 0;
  for (const Address object : std::exchange(born_, {})) note_death(object);
  has_changes_ = needs_flush_ = false;
  ++edit_count_;
  failure_ = nullptr;
  failing_for_good([this] { file_->roll_back(); });
}

void Writer::roll_back() {
  return_to_last_commit();
  if (file_->size() == 0) ask([](Editor&) {});  // A file that is to replace another starts anew.
}

void Writer::leave() noexcept {
  if (generation_ != fork_generation()) return;
  const std::scoped_lock lock(mutex_);
  if (--open_count_ > 0) return;
  // Others may change the file from now on.
  own_.clear();
  editable_.clear();
  last_heap_use_.reset();
  try {
    return_to_last_commit();
    file_->let_go();
  } catch (...) {  // The next writer clears up.
    if (!failure_) failure_ = std::current_exception();
  }
}

}  // namespace slab
