#pragma once

#include <atomic>

#include "write/session/chunk_store.hpp"
#include "write/session/kept_objects.hpp"
#include "write/session/object_ledger.hpp"
#include "write/session/precedents.hpp"
#include "write/session/sharing.hpp"
#include "write/session/write_cache.hpp"

namespace slab {

// A Writer stands for a file that this process has open for writing. All opens of that file share
// it, and its lock. It keeps its parts in step through undoing, commits and roll-backs.
//
// A change passes through up to three stages: the WriteCache, libhdf5's cache, and the CommitFile.
// Our parser reads the first and the last, so libhdf5 is flushed before it reads what has changed.
//
// Hold lock() for all but leave().
class Writer final : public WriterView {
 public:
  explicit Writer(std::shared_ptr<CommitFile> file) : session_(std::move(file)) {}

  [[nodiscard]] Lock lock() override;
  void begin_call(const File& file, const Object* object, Purpose purpose, Lock& lock) override;
  void end_call() noexcept override { --call_depth_; }
  void flush_structure() override { session_.flush(); }
  void store_all_for_reading() override;
  void store_for_reading(Address dataset) override;
  [[nodiscard]] std::shared_ptr<const ByteSource> bytes() const override { return session_.file(); }
  [[nodiscard]] bool needs_flush_for(Address object) const override {
    return session_.may_have_changed(object);
  }
  [[nodiscard]] bool has_mixed_bytes() const override { return session_.has_mixed_bytes(); }
  [[nodiscard]] std::uint64_t flushed_at() const override { return session_.flushed_at(); }
  [[nodiscard]] bool try_asking(Address object, FunctionRef<void(Inspector&)> question) override;
  [[nodiscard]] const PendingDataset& pending(const Object& dataset) override;
  [[nodiscard]] const DatasetHeader& known_header(const Object& dataset) override {
    return *state(dataset).header;
  }
  [[nodiscard]] std::uint64_t edit_count() const override { return session_.edit_count(); }
  [[nodiscard]] std::uint64_t write_call_count() const override { return write_call_count_; }
  [[nodiscard]] std::uint64_t death_count() const override { return objects_.death_count(); }
  [[nodiscard]] int open_count() const override { return open_count_; }
  [[nodiscard]] bool writes_to(const std::string& path) const override;

  [[nodiscard]] EditSession& session() { return session_; }
  [[nodiscard]] ChunkStore& chunks() { return chunks_; }
  [[nodiscard]] WriteCache& cache() { return cache_; }
  [[nodiscard]] ObjectLedger& objects() { return objects_; }
  [[nodiscard]] KeptObjects& kept() { return kept_; }
  [[nodiscard]] Precedents& precedents() { return precedents_; }
  [[nodiscard]] Sharing& sharing() { return sharing_; }

  // Counts one more writable open. The first takes the exclusive lock, and checks what other
  // writers have left.
  void open(const FileOptions& options);

  // Counts one open less. After the last, the file is as committed, under a shared lock.
  void leave() noexcept;

  // This also finishes a commit that failed after it had begun to count.
  void commit();
  void roll_back();
  [[nodiscard]] std::uint64_t roll_back_count() const { return roll_back_count_; }

  // Runs `change`. If that fails, the file is again as it was before. It must leave alone the
  // chunks that were dirty before. Within another such change it is part of that.
  void undoably(FunctionRef<void()> change);
  void edit_undoably(EditSession::Action action);

  // Call this before adding or deleting a link. It fails where libhdf5 would crash in that.
  void require_relinkable(const Object& group);

  // Call this before adding a link. It does the same, and fails if it finds the group damaged, but
  // examines a large one only once the savepoints for its new links have cost as much.
  void examine_group(const Object& group);

  // Returns whether libhdf5 is sure not to stop halfway in adding a link to the group. It reads the
  // free space of a group's heap only in doing so, which is why the first link is always guarded.
  [[nodiscard]] bool trusts_group(Address group) const {
    return session_.is_file_plain() &&
           (objects_.is_own(group) ||
            (is_examined(group) && objects_.guarded_link_count(group) > 0));
  }

  // Fails as "unsupported" if libhdf5 cannot open the object. Found out later, in the middle of a
  // change or a commit, that would cost all since the last commit.
  void require_editable(Address object);

  // Each call that has changed something ends by saying so.
  void note_change();
  void note_death(Address object);

  // The shape and the dirty chunks are current. The layout's addresses are too in a fresh state.
  DatasetState& state(const Object& dataset);
  DatasetState& fresh_state(const Object& dataset);
  DatasetState& add_state(const Object& dataset, DatasetHeader header);

  // These store dirty chunks: enough for `nbytes` more to fit, a dataset's, or all. The last two
  // leave their datasets idle.
  void make_room(std::uint64_t nbytes, int threads);
  void store_dirty(DatasetState& dataset);
  void store_all();

 private:
  [[nodiscard]] bool is_examined(Address group) const {
    return objects_.is_verified(group) || session_.has_examined(group);
  }
  void evict(const WriteCache::Entries& entries, int threads);
  void undo_births_after(std::size_t count);
  void forget_uncommitted();

  std::uint64_t generation_ = fork_generation();
  std::recursive_mutex mutex_;
  EditSession session_;
  WriteCache cache_;
  ChunkStore chunks_{session_, cache_};
  Precedents precedents_;
  ObjectLedger objects_;
  KeptObjects kept_;
  Sharing sharing_;

  std::atomic<int> open_count_ = 0;
  bool has_changes_ = false;
  std::uint64_t roll_back_count_ = 0;
  std::uint64_t write_call_count_ = 0;

  // These describe the calls under way, so that a callback cannot pull the file from under one.
  int call_depth_ = 0;
  bool is_call_writing_ = false;
};

// The file must have a writer.
inline Writer& writer_of(const File& file) {
  return static_cast<Writer&>(*file.writer());
}
inline Writer& writer_of(const Object& object) {
  return writer_of(*object.file);
}

}  // namespace slab
