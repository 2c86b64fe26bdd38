#include "write/session/edit_session.hpp"

#include "format/whole_file/committed_state.hpp"
#include "write/session/recovery.hpp"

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

EditSession::~EditSession() {
  if (generation_ != fork_generation()) std::ignore = editor_.release();  // It is the parent's.
  drop_editor();
}

void EditSession::begin(const FileOptions& options) {
  failure_ = nullptr;
  file_->disk().lock(Lock::exclusive);
  if (!file_->is_nameless()) file_->reload(state_to_update(file_->disk()));
  note_flushed();
  const Format format = format_for(*file_, options.format);
  const bool is_bounded = options.newest_format != Format::automatic;
  editor_options_ = {
      .format = format,
      .newest_format = is_bounded ? options.newest_format : std::max(format, Format::v1_10),
      .tracking = options.tracking,
      .space = options.space,
      .user_block = {options.user_block.begin(), options.user_block.end()}};
  ask([](Editor&) {});
}

void EditSession::end() noexcept {
  last_heap_use_.reset();
  try {
    roll_back();
    file_->let_go();
  } catch (...) {  // The next writer clears up.
    if (!failure_) failure_ = std::current_exception();
  }
}

void EditSession::ask(Action action) {
  const Libhdf5Turn turn;
  run_editor(action);
}

void EditSession::edit(Action action) {
  if (!has_savepoint() && !lets_writes_wait_) prepare_to_go_on();
  const Libhdf5Turn turn;
  ++edit_count_;
  needs_flush_ = true;
  run_editor(action);
}

void EditSession::edit_repeatably(Repeatable edit, IfFull if_full) {
  constexpr std::size_t kMostEdits = 1024;
  constexpr std::size_t kMostNbytes = 4 * kMiB;
  if (has_savepoint()) return this->edit(edit.action);
  if (!series_ || series_->edits.size() == kMostEdits || series_->nbytes > kMostNbytes ||
      file_->changes().has_waiting_writes()) {
    flush();
    file_->changes().set_savepoint(if_full, UncommittedBytes::IfRefused::wait);
    series_ = Series{};
  }
  series_->nbytes += edit.nbytes;
  series_->edits.push_back(std::move(edit));
  savepoint_edit_count_ = edit_count_;
  try {
    this->edit(series_->edits.back().action);
  } catch (...) {
    undo_last_of_series();
    throw;
  }
  savepoint_edit_count_.reset();
}

void EditSession::end_series() {
  if (!series_) return;
  series_.reset();
  file_->changes().release_savepoint();
}

void EditSession::undo_last_of_series() {
  std::vector<Repeatable> edits = std::exchange(series_, std::nullopt)->edits;
  edits.pop_back();
  // The latest use of the heap may lie in an object that is yet to be made again, or is gone.
  last_heap_use_.reset();
  drop_editor();
  return_to_savepoint([] {});
  letting_writes_wait([&] {
    for (const Repeatable& earlier : edits) {
      edit(earlier.action);
      last_heap_use_.reset();
    }
  });
}

void EditSession::run_without_fail(FunctionRef<void()> steps) {
  if (has_savepoint()) return steps();
  prepare_to_go_on();
  letting_writes_wait(steps);
}

// Without a savepoint, there is no way back to before the next change.
void EditSession::prepare_to_go_on() {
  end_series();
  file_->changes().catch_up();
}

void EditSession::letting_writes_wait(FunctionRef<void()> steps) {
  lets_writes_wait_ = true;
  try {
    failing_for_good(steps);
  } catch (...) {
    lets_writes_wait_ = false;
    throw;
  }
  lets_writes_wait_ = false;
}

void EditSession::note_flushed() {
  needs_flush_ = false;
  flushed_at_ = ++edit_count_;
}

void EditSession::flush() {
  require_sound();
  end_series();
  if (!needs_flush_) return;
  failing_to_savepoint([this] {
    const Libhdf5Turn turn;
    bool is_still_open = true;
    run_editor([&](Editor& editor) { is_still_open = editor.flush(); });
    if (!is_still_open) editor_.reset();
    mark_bytes_as_closed();
  });
  note_flushed();
}

void EditSession::set_savepoint() {
  flush();
  file_->changes().set_savepoint(IfFull::fail);
  savepoint_edit_count_ = edit_count_;
}

void EditSession::release_savepoint() {
  savepoint_edit_count_.reset();
  file_->changes().release_savepoint();
}

// libhdf5 had been flushed then, so it can start anew from the bytes alone.
void EditSession::return_to_savepoint(FunctionRef<void()> forget) {
  if (std::exchange(savepoint_edit_count_, std::nullopt) != edit_count_.load()) drop_editor();
  note_flushed();
  failing_for_good([&] {
    forget();
    file_->changes().return_to_savepoint();
  });
}

bool EditSession::finish_interrupted_commit() {
  if (!file_->is_unfinished()) return false;
  file_->roll_back();
  failure_ = nullptr;
  return true;
}

void EditSession::set_durability(Durability durability) {
  failing_if_in_doubt([&] { file_->set_durability(durability); });
}

void EditSession::commit() {
  flush();
  failing_if_in_doubt([this] { file_->commit(read_superblock(*file_).offset); });
}

void EditSession::failing_if_in_doubt(FunctionRef<void()> step) {
  try {
    step();
  } catch (...) {
    if (file_->is_in_doubt()) failing_for_good([] { throw; });
    throw;
  }
}

void EditSession::roll_back() {
  drop_editor();
  series_.reset();
  note_flushed();
  failure_ = nullptr;
  failing_for_good([this] { file_->roll_back(); });
}

void EditSession::require_sound() const {
  if (!failure_) return;
  in_context(
      [this]() -> std::string {
        return file_->is_unfinished()
                   ? "the last commit is unfinished, so commit again or close. The cause"
                   : "nothing since the last commit can be kept, so roll back or close. The cause";
      },
      [this] { std::rethrow_exception(failure_); });
}

void EditSession::continue_heap(Editor& editor, Address owner,
                                std::function<void(Editor&)> read_back) {
  if (last_heap_use_ && !last_heap_use_->is_known_to_editor) last_heap_use_->read_back(editor);
  last_heap_use_ = {owner, std::move(read_back)};
}

void EditSession::forget_heap_use_of(Address owner) {
  if (last_heap_use_ && last_heap_use_->owner == owner) last_heap_use_.reset();
}

// The caller has a Libhdf5Turn.
void EditSession::run_editor(Action action) {
  const auto check_disk = [&] {
    if (const std::exception_ptr failure = editor_->io_failure()) {
      failing_to_savepoint([&] { std::rethrow_exception(failure); });
    }
  };
  if (editor_ != nullptr) check_disk();
  if (editor_ == nullptr || editor_->was_shut_down()) {
    failing_to_savepoint([this] { reopen_editor(); });
  }
  try {
    editor_->run_quietly(action);
  } catch (...) {
    check_disk();
    if (!is_refusal(std::current_exception())) failing_to_savepoint([] { throw; });
    throw;
  }
  check_disk();
}

void EditSession::reopen_editor() {
  if (editor_ != nullptr) mark_bytes_as_closed();
  editor_.reset();
  editor_options_.creates = file_->size() == 0;
  editor_ = open_editor(file_, editor_options_);
  is_file_plain_ = editor_->is_file_plain();
  flushed_at_ = ++edit_count_;
  if (last_heap_use_) last_heap_use_->is_known_to_editor = false;
  if (editor_options_.creates) {
    needs_flush_ = true;
  } else {
    mark_bytes_as_closed();
  }
}

void EditSession::drop_editor() noexcept {
  if (editor_ == nullptr) return;
  const Libhdf5Turn turn;
  editor_.reset();
}

void EditSession::mark_bytes_as_closed() {
  mark_as_closed(*file_,
                 [this](std::uint64_t offset, Bytes bytes) { write_in_place(offset, bytes); });
}

void EditSession::failing_for_good(FunctionRef<void()> step) {
  try {
    step();
  } catch (...) {
    const std::scoped_lock lock(failure_mutex_);
    if (!failure_) failure_ = std::current_exception();
    throw;
  }
}

void EditSession::failing_to_savepoint(FunctionRef<void()> step) {
  has_savepoint() ? step() : failing_for_good(step);
}

}  // namespace slab
