// A file that this process has open for writing. Every open of it shares this state, and its lock.
//
// A change passes through up to three stages: a dataset's state here, libhdf5's cache, and the
// CommitFile. Our parser reads the first and the last, so libhdf5 is flushed before it does.
#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "file/object.hpp"
#include "write/dataset_state.hpp"
#include "write/sharing.hpp"

namespace slab {

// Whether we encode its chunks. Otherwise libhdf5 gets their elements.
bool is_stored_by_us(const DatasetHeader& header);

// Whether it has so many chunks that libhdf5 may refuse one, which must not be found out late.
bool may_outgrow_its_index(const DatasetHeader& header);

// Over a chunk of the same size, libhdf5 keeps the old mask of skipped filters. Where that may
// happen, one of another size is written first.
void write_over(Editor& editor, Address dataset, Coordinates first, Bytes encoded,
                std::uint32_t skipped_filters, bool may_keep_mask);

// Hold lock() for all but leave(). Threads that work for its holder may call edit(), store()
// and write_in_place().
class Writer {
 public:
  Writer(std::shared_ptr<CommitFile> file, const FileOptions& options);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  // Fails as "stale" in a forked child.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock();

  [[nodiscard]] const std::shared_ptr<CommitFile>& bytes() const { return file_; }
  [[nodiscard]] std::uint64_t edit_count() const { return edit_count_; }
  [[nodiscard]] std::uint64_t death_count() const { return death_count_; }
  [[nodiscard]] std::uint64_t roll_back_count() const { return roll_back_count_; }
  [[nodiscard]] std::size_t cache_nbytes() const { return cache_nbytes_; }
  [[nodiscard]] int open_count() const { return open_count_; }

  // Counts one more writable open. The first takes the exclusive lock, and checks what other
  // writers have left.
  void open(const FileOptions& options);

  // Counts one open less. After the last, the file is as committed, under a shared lock.
  void leave() noexcept;

  // It also finishes a commit that failed after it had begun to count.
  void commit();
  void roll_back();

  // Fails if a failure has left the uncommitted state in doubt.
  void require_sound() const;
  [[nodiscard]] bool is_sound() const { return !failure_; }

  // Fails as "stale" if the object was deleted or rolled back.
  void require_alive(const Object& object) const;

  // Fails as "unsupported" if libhdf5 cannot open the object. Found out later, in the middle of a
  // change or a commit, that would cost all since the last commit.
  void require_editable(Address object);

  // Makes the bytes show all that libhdf5 has been told.
  void bring_up_to_date();

  // Runs `change`. If that fails, the file is again as it was before. It must leave alone the
  // chunks that were dirty before. Within another such change it is part of that.
  using IfFull = UncommittedBytes::IfFull;
  void undoably(FunctionRef<void()> change, IfFull if_full = IfFull::fail);

  // Outside undoably() there is no way back if libhdf5 stops halfway, which costs all since the
  // last commit. That saves a flush, and is for edits that are known to succeed or to be refused.
  void edit(FunctionRef<void(Editor&)> action);
  void edit_undoably(FunctionRef<void(Editor&)> action);

  // Deleting is how a caller clears up after a full disk, so it must work on one.
  void edit_to_delete(FunctionRef<void(Editor&)> action);

  // The action changes nothing in the file.
  void ask(FunctionRef<void(Editor&)> action);

  // Whether this writer made the object, which therefore has nothing that libhdf5 stumbles over.
  [[nodiscard]] bool is_own(Address object) const { return own_.contains(object); }

  // Call it within an edit, just before that stores strings or lists. Once libhdf5 has been closed,
  // it would begin a new block of the heap, unless it has read from the last one. `read_back` reads
  // what is about to be stored, and does not fail if that is gone.
  void continue_heap(Editor& editor, Address owner, std::function<void(Editor&)> read_back);

  // For raw data that is in the file already, within undoably().
  void write_in_place(std::uint64_t offset, Bytes bytes);

  void note_change();
  void note_birth(Address object);
  void note_death(Address object);

  // The shape and the dirty chunks are current. The layout's addresses are too if it is fresh.
  DatasetState& state(const Object& dataset);
  DatasetState& fresh_state(const Object& dataset);

  // Keeps their number bounded. No reference to one may be in use.
  void forget_idle_states();

  // The write-back cache. A use is one write, whose chunks make_room() then spares.
  std::uint64_t begin_use() { return ++use_count_; }
  void make_room(std::uint64_t nbytes, int threads);
  void add_dirty(DatasetState& state, Coordinates chunk, DirtyChunk dirty);
  void store_dirty(DatasetState& state, int threads);
  void store_all();

  // The same for a read that goes by the file's bytes alone.
  void store_all_for_reading();

  // Encodes a whole chunk and hands it to libhdf5, within undoably().
  void store(DatasetState& state, Coordinates chunk, const ChunkLocation& old, Bytes elements,
             CodecScratch& scratch);

  // Tells libhdf5 of a dataset's growth, which is put off because rows often come one by one.
  void push_shape(Editor& editor, DatasetState& state);

  // The calls that are under way, for catching a callback that would pull the file from under one.
  int depth = 0;
  bool is_writing = false;

  // How many calls so far could have changed anything.
  std::uint64_t write_calls = 0;

  Sharing sharing;

  // These objects have a hold on them, which the next commit drops.
  std::set<Address> kept;

 private:
  struct Victim {
    DatasetState* state;
    decltype(DatasetState::dirty)::iterator chunk;
  };

  // What undoably() needs besides the file's bytes.
  struct Savepoint {
    std::uint64_t edit_count;
    std::uint64_t use_count;
    std::size_t born_count;
    bool had_changes;
    std::vector<DatasetState*> pushed_shapes{};
  };

  static void add_victims(DatasetState& state, std::vector<Victim>& victims);
  void evict(const std::vector<Victim>& victims, int threads);
  void forget_chunks_used_after(std::uint64_t use);
  void run_editor(FunctionRef<void(Editor&)> action);
  void open_editor_now();
  void drop_editor() noexcept;
  void return_to(const Savepoint& savepoint);
  void return_to_last_commit();
  void mark_bytes_as_closed();

  template <class Action>
  void failing_for_good(const Action& action) {
    try {
      action();
    } catch (...) {
      const std::scoped_lock lock(failure_mutex_);
      if (!failure_) failure_ = std::current_exception();
      throw;
    }
  }

  std::uint64_t generation_ = fork_generation();
  std::recursive_mutex mutex_;
  std::shared_ptr<CommitFile> file_;
  EditorOptions editor_options_;
  std::size_t cache_nbytes_;
  std::atomic<int> open_count_ = 0;

  std::unique_ptr<Editor> editor_;  // Null until it is needed.
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  std::atomic<std::uint64_t> edit_count_ = 0;
  bool needs_flush_ = false;
  bool has_changes_ = false;
  std::optional<Savepoint> savepoint_;

  struct HeapUse {
    Address owner;
    std::function<void(Editor&)> read_back;
    bool is_known_to_editor = true;
  };
  std::optional<HeapUse> last_heap_use_;

  std::unordered_map<Address, DatasetState> states_;
  std::size_t next_sweep_ = 0;
  std::uint64_t dirty_nbytes_ = 0;
  std::uint64_t use_count_ = 0;

  std::vector<Address> born_;  // Since the last commit.
  std::unordered_set<Address> own_;
  std::unordered_set<Address> editable_;
  std::unordered_map<Address, std::uint64_t> died_at_;
  std::uint64_t death_count_ = 0;
  std::uint64_t roll_back_count_ = 0;
};

// The file must have a writer.
inline Writer& writer_of(const File& file) {
  return *file.writer();
}
inline Writer& writer_of(const Object& object) {
  return writer_of(*object.file);
}

}  // namespace slab
