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
  ++edit_count_;
  editor_options_ = {format_for(*file_, options.format),
                     false,
                     options.tracks_order,
                     {options.user_block.begin(), options.user_block.end()}};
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
  if (!has_savepoint()) file_->changes().catch_up();
  const Libhdf5Turn turn;
  ++edit_count_;
  needs_flush_ = true;
  run_editor(action);
}

void EditSession::flush() {
  require_sound();
  if (!needs_flush_) return;
  failing_to_savepoint([this] {
    const Libhdf5Turn turn;
    ++edit_count_;
    bool is_still_open = true;
    run_editor([&](Editor& editor) { is_still_open = editor.flush(); });
    if (!is_still_open) editor_.reset();
    mark_bytes_as_closed();
  });
  needs_flush_ = false;
}

void EditSession::set_savepoint(IfFull if_full) {
  flush();
  file_->changes().set_savepoint(if_full);
  savepoint_edit_count_ = edit_count_;
}

void EditSession::release_savepoint() {
  savepoint_edit_count_.reset();
  file_->changes().release_savepoint();
}

// libhdf5 had been flushed then, so it can start anew from the bytes alone.
void EditSession::return_to_savepoint(FunctionRef<void()> forget) {
  if (std::exchange(savepoint_edit_count_, std::nullopt) != edit_count_.load()) drop_editor();
  needs_flush_ = false;
  ++edit_count_;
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

void EditSession::commit() {
  flush();
  try {
    file_->commit(read_superblock(*file_).offset);
  } catch (...) {
    if (file_->is_in_doubt()) failing_for_good([] { throw; });
    throw;
  }
}

void EditSession::roll_back() {
  drop_editor();
  needs_flush_ = false;
  ++edit_count_;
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
    action(*editor_);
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
  ++edit_count_;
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
