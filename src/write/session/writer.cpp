#include "write/session/writer.hpp"

#include "format/group/group.hpp"
#include "write/session/chunk_relay.hpp"

namespace slab {
namespace {

[[noreturn]] void fail_in_callback() {
  fail(Cause::bad_argument, "a callback cannot do this to the file of its own call");
}

}  // namespace

WriterView::Lock Writer::lock() {
  if (generation_ != fork_generation()) {
    fail(Cause::stale, "the file is open for writing in the process that this one was forked from");
  }
  return Lock(mutex_);
}

void Writer::begin_call(const File& file, const Object* object, Purpose purpose, Lock& lock) {
  const bool writes = purpose == Purpose::write;
  if (call_depth_ > 0 && (writes || is_call_writing_)) fail_in_callback();
  if (writes && object != nullptr && !file.is_closed()) sharing_.admit(file, lock);
  if (writes && file.is_closed()) fail(Cause::stale, "the file has been closed");
  if (call_depth_ == 0) cache_.forget_idle_datasets();
  is_call_writing_ = writes;
  if (object != nullptr || !writes) session_.require_sound();
  if (object != nullptr) objects_.require_alive(*object);
  if (writes) ++write_call_count_;
  if (purpose == Purpose::read) file.follow_writer();
  if (purpose == Purpose::read_object) file.follow_writer_for_contents(object->address);
  ++call_depth_;
}

bool Writer::try_asking(Address object, FunctionRef<void(Inspector&)> question) try {
  if (!session_.has_changed(object)) return false;
  session_.ask([&](Editor& editor) { question(editor); });
  return true;
} catch (const Error& error) {
  if (error.cause() != Cause::unsupported) throw;
  return false;
}

bool Writer::writes_to(const std::string& path) const {
  const std::optional<FileId> id = id_of_path(path);
  return id && session_.file()->commits_to(*id);
}

void Writer::open(const FileOptions& options) {
  const bool is_first = open_count_++ == 0;
  try {
    if (is_first || options.durability == Durability::disk) {
      session_.set_durability(options.durability);
    }
    if (!is_first) return;
    cache_.set_budget_nbytes(options.write_cache_nbytes);
    session_.begin(options);
    has_changes_ = session_.file()->is_nameless();
  } catch (...) {
    leave();
    throw;
  }
}

void Writer::leave() noexcept {
  if (generation_ != fork_generation()) return;
  const std::scoped_lock lock(mutex_);
  if (--open_count_ > 0) return;
  objects_.distrust_all();
  precedents_.clear();
  forget_uncommitted();
  session_.end();
}

void Writer::commit() {
  if (session_.finish_interrupted_commit()) {
    has_changes_ = false;
    objects_.note_commit();
  }
  session_.require_sound();
  if (!has_changes_) return;
  store_all();
  session_.commit();
  has_changes_ = false;
  objects_.note_commit();
}

void Writer::roll_back() {
  forget_uncommitted();
  session_.roll_back();
  // A file that is to replace another starts anew.
  if (session_.file()->size() == 0) session_.ask([](Editor&) {});
}

void Writer::forget_uncommitted() {
  cache_.clear();
  kept_.note_roll_back();
  undo_births_after(0);
  has_changes_ = false;
  ++roll_back_count_;
}

void Writer::undoably(FunctionRef<void()> change) {
  if (session_.has_savepoint()) return change();
  session_.set_savepoint();
  const std::uint64_t latest_use = cache_.latest_use();
  const std::size_t birth_count = objects_.birth_count();
  const bool had_changes = has_changes_;
  try {
    change();
  } catch (...) {
    has_changes_ = had_changes;
    chunks_.end_savepoint(true);
    cache_.undo_uses_after(latest_use);
    session_.return_to_savepoint([&] { undo_births_after(birth_count); });
    throw;
  }
  chunks_.end_savepoint(false);
  session_.release_savepoint();
}

void Writer::undo_births_after(std::size_t count) {
  objects_.take_births_after(count, [this](Address object) { note_death(object); });
}

void Writer::edit_undoably(EditSession::Action action) {
  undoably([&] { session_.edit(action); });
}

void Writer::require_relinkable(const Object& group) try {
  if (objects_.is_relinkable(group.address)) return;
  verify_free_space_of_links(current_header(*group.file, group.address));
  objects_.note_relinkable(group.address);
} catch (const Error& error) {
  if (error.cause() != Cause::corrupt) throw;
  fail(Cause::corrupt, "the group is damaged, so its links cannot be changed: {}", error.what());
}

void Writer::examine_group(const Object& group) {
  constexpr std::uint64_t kFlushesSpentAtOnce = 64;
  constexpr std::uint64_t kLinksPerFlush = 2048;
  require_relinkable(group);
  const Address address = group.address;
  if (objects_.is_own(address) || is_examined(address)) return;
  const std::uint64_t guarded_count = objects_.guarded_link_count(address);
  // Such a file's groups are never trusted, and its editor may forget them at every flush.
  if (!session_.is_file_plain() && guarded_count > 0) return;
  require_editable(address);
  try {
    bool is_old = false;
    session_.ask([&](Editor& editor) { is_old = editor.examine_old_group(address); });
    if (is_old || group.count_links() / kLinksPerFlush > kFlushesSpentAtOnce + guarded_count)
      return;
    verify_dense_links(current_header(*group.file, address));
    objects_.note_verified(address);
  } catch (const Error& error) {
    if (error.cause() != Cause::unsupported && error.cause() != Cause::corrupt) throw;
    fail(Cause::corrupt, "the group is damaged, so nothing can be added to it: {}", error.what());
  }
}

void Writer::require_editable(Address object) {
  if (objects_.is_editable(object)) return;
  session_.ask([&](Editor& editor) { editor.require_object(object); });
  objects_.note_editable(object);
}

void Writer::note_change() {
  has_changes_ = true;
  sharing_.note_change();
}

void Writer::note_death(Address object) {
  objects_.note_death(object);
  kept_.note_death(object);
  session_.forget_heap_use_of(object);
  cache_.remove_dataset(object);
}

DatasetState& Writer::state(const Object& dataset) {
  DatasetState* const known = cache_.find(dataset.address);
  return known != nullptr ? *known : fresh_state(dataset);
}

DatasetState& Writer::fresh_state(const Object& dataset) {
  dataset.file->follow_writer_for(dataset.address);
  DatasetState* known = cache_.find(dataset.address);
  if (known != nullptr && known->parsed_at >= flushed_at()) return *known;
  dataset.file->follow_writer_for_contents(dataset.address);  // Its type may be a committed one.
  DatasetHeader header(dataset.header(ObjectKind::dataset));
  if (known == nullptr) {
    known = &add_state(dataset, std::move(header));
  } else {
    known->header->layout = std::move(header.layout);  // Only resize() changes the rest.
  }
  known->parsed_at = edit_count();
  return *known;
}

DatasetState& Writer::add_state(const Object& dataset, DatasetHeader header) {
  return cache_.add({std::make_shared<DatasetHeader>(std::move(header)), session_.file().get(),
                     dataset.file->container().superblock().offset});
}

// Rows that are appended are often read back, and each read would put their chunk together again.
const PendingDataset& Writer::pending(const Object& dataset) {
  DatasetState& known = fresh_state(dataset);
  if (call_depth_ == 1 && !known.dirty.empty() && cache_.has_room_for(known.header->chunk_nbytes)) {
    auto& [chunk, last] = *known.dirty.rbegin();
    if (known.is_patch(last)) cache_.make_whole(known, chunk, last);
  }
  return known;
}

// Unfinished chunks will move when they have grown. The holes that they leave join into larger ones
// only if no index lies between them.
void Writer::make_room(std::uint64_t nbytes, int threads) {
  const WriteCache::Entries entries = cache_.choose_to_evict(nbytes);
  if (entries.size() <= 1) return evict(entries, threads);
  undoably([&] {
    for (const auto& [dataset, chunk] : entries) {
      if (dataset->is_patch(chunk->second)) chunks_.start_index(*dataset, chunk->first);
    }
    evict(entries, threads);
  });
}

void Writer::store_dirty(DatasetState& dataset) {
  evict(WriteCache::dirty_chunks_of(dataset), 0);
  if (dataset.has_grown)
    edit_undoably([&](Editor& editor) { chunks_.push_shape(editor, dataset); });
}

void Writer::store_all() {
  evict(cache_.all_dirty_chunks(), 0);
  const std::vector<DatasetState*> grown = cache_.grown_datasets();
  if (grown.empty()) return;
  edit_undoably([&](Editor& editor) {
    for (DatasetState* dataset : grown) chunks_.push_shape(editor, *dataset);
  });
}

void Writer::store_all_for_reading() {
  if (cache_.is_idle()) return;
  if (call_depth_ > 1) fail_in_callback();
  store_all();
}

void Writer::store_for_reading(Address dataset) {
  DatasetState* const known = cache_.find(dataset);
  if (known == nullptr || known->is_idle()) return;
  if (call_depth_ > 1) fail_in_callback();
  store_dirty(*known);
}

void Writer::evict(const WriteCache::Entries& entries, int threads) {
  constexpr std::uint64_t kMostWorkingNbytes = 1024 * kMiB;
  struct Workspace {
    Buffer elements;
    CodecScratch scratch;
  };
  if (entries.empty()) return;
  std::uint64_t nbytes = 0;
  std::uint64_t largest_nbytes = 1;
  for (const WriteCache::Entry& entry : entries) {
    const bool is_ready_to_store =
        entry.dataset->header->pipeline.empty() && !entry.dataset->is_patch(entry.chunk->second);
    if (!is_ready_to_store) nbytes += entry.dataset->header->chunk_nbytes;
    largest_nbytes = std::max(largest_nbytes, entry.dataset->header->chunk_nbytes);
    const int limit = entry.dataset->threads;
    if (limit > 0 && (threads == 0 || limit < threads)) threads = limit;
  }
  // Patches take little room in the cache, but a thread holds their whole chunk and its encodings.
  const std::size_t affordable = std::min(entries.size(), kMostWorkingNbytes / 4 / largest_nbytes);
  ChunkRelay relay(chunks_);
  const auto store = [&](std::size_t i, Workspace& space) {
    DatasetState& dataset = *entries[i].dataset;
    const auto& [chunk, dirty] = *entries[i].chunk;
    relay.store(dataset, chunk, dirty.old,
                dataset.all_elements(chunk, dirty, space.scratch, space.elements), space.scratch);
  };
  undoably([&] {
    relay.for_each_task<Workspace>(entries.size(), threads_for(nbytes, affordable, threads), store);
  });
  cache_.remove_stored(entries);
}

}  // namespace slab
