#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "base/per_process.hpp"
#include "io/commit/commit_file.hpp"
#include "write/session/editor.hpp"

namespace slab {

// An EditSession runs libhdf5 on the uncommitted bytes of a file. It opens the Editor when one is
// needed, and remembers a failure that has left the bytes in doubt.
//
// The writer's lock guards it. Threads that work for the lock's holder may call edit() and
// write_in_place().
class EditSession {
 public:
  using Action = FunctionRef<void(Editor&)>;
  using IfFull = UncommittedBytes::IfFull;

  // This action can be run again later, to the same effect. So it owns what it uses, which has
  // about `nbytes`, and makes no object, which might get another address.
  struct Repeatable {
    std::function<void(Editor&)> action;
    std::size_t nbytes = 0;
  };

  explicit EditSession(std::shared_ptr<CommitFile> file) : file_(std::move(file)) {}
  EditSession(const EditSession&) = delete;
  EditSession& operator=(const EditSession&) = delete;
  ~EditSession();

  [[nodiscard]] const std::shared_ptr<CommitFile>& file() const { return file_; }
  [[nodiscard]] const EditorOptions& editor_options() const { return editor_options_; }

  // This grows whenever the bytes may have changed.
  [[nodiscard]] std::uint64_t edit_count() const { return edit_count_; }

  // This was the count when the bytes last showed all that libhdf5 had been told.
  [[nodiscard]] std::uint64_t flushed_at() const { return flushed_at_; }

  // Each returns false if nothing has been edited since then.
  [[nodiscard]] bool has_changed(Address object) const {
    return needs_flush_ && editor_ != nullptr && editor_->has_changed(object);
  }
  [[nodiscard]] bool has_mixed_bytes() const {
    return needs_flush_ && (editor_ == nullptr || editor_->has_mixed_bytes());
  }
  [[nodiscard]] bool may_have_changed(Address object) const {
    return needs_flush_ && (editor_ == nullptr || !is_file_plain_ || editor_->has_changed(object));
  }

  // The Editor tells what these mean.
  [[nodiscard]] bool has_examined(Address group) const {
    return editor_ != nullptr && editor_->has_examined(group);
  }
  [[nodiscard]] bool is_cloning_costly() const {
    return editor_ != nullptr && editor_->is_cloning_costly();
  }
  [[nodiscard]] bool is_file_plain() const { return is_file_plain_; }
  void watch(std::unordered_set<Address> objects) {
    if (editor_ != nullptr) editor_->watch(std::move(objects));
  }
  [[nodiscard]] bool is_watched(Address object) const {
    return editor_ != nullptr && editor_->is_watched(object);
  }

  // Takes the file's exclusive lock, checks what other writers have left, and opens libhdf5.
  void begin(const FileOptions& options);

  // Returns to the last commit, and leaves the file to others.
  void end() noexcept;

  // Runs an action that changes nothing in the file.
  void ask(Action action);

  // Without a savepoint there is no way back if libhdf5 stops halfway, which costs all since the
  // last commit.
  void edit(Action action);

  // If this edit fails, the file is again as it was before. Such edits in a row share a savepoint,
  // and so one flush: the way back leads there, and on through those that had succeeded.
  void edit_repeatably(Repeatable edit, IfFull if_full = IfFull::fail);

  // Runs steps that only a failing disk can stop, and saves them a savepoint. What a full disk
  // refuses waits in memory, and the next change fails before it begins unless there is room then.
  void run_without_fail(FunctionRef<void()> steps);

  // Overwrites raw data that is in the file already, from a savepoint or in run_without_fail().
  void write_in_place(std::uint64_t offset, Bytes bytes) { file_->changes().write(offset, bytes); }

  // Makes the bytes show all that libhdf5 has been told.
  void flush();

  // There is at most one savepoint. Setting it flushes. A repeatable edit has one while it runs.
  void set_savepoint();
  [[nodiscard]] bool has_savepoint() const { return savepoint_edit_count_.has_value(); }
  void release_savepoint();

  // `forget` drops what the caller remembers of the changes. If anything fails, all is in doubt.
  void return_to_savepoint(FunctionRef<void()> forget);

  // Finishes a commit that failed after it had begun to count, and returns whether there was one.
  bool finish_interrupted_commit();
  void set_durability(Durability durability);
  void commit();
  void roll_back();

  // Fails if a failure has left the uncommitted state in doubt.
  void require_sound() const;
  [[nodiscard]] bool is_sound() const { return !failure_; }

  // Call this within an edit, just before that stores strings or lists. Once libhdf5 has been
  // closed, it would begin a new block of the heap, unless it has read from the last one.
  // `read_back` reads what is about to be stored, and does not fail if that is gone.
  void continue_heap(Editor& editor, Address owner, std::function<void(Editor&)> read_back);
  void forget_heap_use_of(Address owner);

 private:
  struct HeapUse {
    Address owner;
    std::function<void(Editor&)> read_back;
    bool is_known_to_editor = true;
  };

  struct Series {
    std::vector<Repeatable> edits;
    std::size_t nbytes = 0;
  };

  void end_series();
  void undo_last_of_series();
  void prepare_to_go_on();
  void letting_writes_wait(FunctionRef<void()> steps);
  void note_flushed();
  void run_editor(Action action);
  void reopen_editor();
  void drop_editor() noexcept;
  void mark_bytes_as_closed();

  // Both run `step`. If that fails, the first leaves the session unsound, and the second does so
  // unless there is a savepoint to return to.
  void failing_for_good(FunctionRef<void()> step);
  void failing_to_savepoint(FunctionRef<void()> step);

  // If the step fails, this leaves the session unsound where the CommitFile says so.
  void failing_if_in_doubt(FunctionRef<void()> step);

  std::uint64_t generation_ = fork_generation();
  std::shared_ptr<CommitFile> file_;
  EditorOptions editor_options_;
  std::unique_ptr<Editor> editor_;  // It is null until it is needed.
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  std::atomic<std::uint64_t> edit_count_ = 0;
  std::uint64_t flushed_at_ = 0;
  bool needs_flush_ = false;
  bool is_file_plain_ = false;
  bool lets_writes_wait_ = false;
  std::optional<Series>
      series_;  // With one the bytes have a savepoint, even if the session has none.
  std::optional<std::uint64_t> savepoint_edit_count_;
  std::optional<HeapUse> last_heap_use_;
};

}  // namespace slab
