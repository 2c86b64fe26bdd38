#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "write/session/dataset_state.hpp"

namespace slab {

// The write cache holds the datasets that are being written, with their dirty chunks. It does no
// writing: it chooses the chunks that are to leave, and the Writer stores them.
class WriteCache {
 public:
  // Points to a dirty chunk, until that is removed.
  struct Entry {
    DatasetState* dataset;
    PendingDataset::DirtyChunks::iterator chunk;
  };
  using Entries = std::vector<Entry>;

  // Returns how many bytes of the budget a dirty chunk takes.
  static std::uint64_t charge_for(std::uint64_t chunk_nbytes) { return chunk_nbytes + 256; }

  [[nodiscard]] std::size_t budget_nbytes() const { return budget_nbytes_; }
  void set_budget_nbytes(std::size_t nbytes) { budget_nbytes_ = nbytes; }
  [[nodiscard]] bool has_room_for(std::uint64_t nbytes) const {
    return dirty_nbytes_ + nbytes <= budget_nbytes_;
  }

  // Returns null if the dataset has no state yet.
  [[nodiscard]] DatasetState* find(Address dataset);
  DatasetState& add(PendingDataset dataset);
  [[nodiscard]] bool is_idle();

  // Only this may set a state's `has_grown`.
  void note_growth(DatasetState& dataset);
  [[nodiscard]] std::vector<DatasetState*> grown_datasets();

  // A use is one write. Its chunks are the last to leave.
  std::uint64_t begin_use() { return ++latest_use_; }
  [[nodiscard]] std::uint64_t latest_use() const { return latest_use_; }

  void add_dirty(DatasetState& dataset, Coordinates chunk, DirtyChunk dirty);

  // These give a patch room for so many bytes in all, or all elements of its chunk. Neither changes
  // what the chunk reads as.
  void reserve(DirtyChunk& patch, std::uint64_t nbytes);
  void make_whole(const DatasetState& dataset, Coordinates chunk, DirtyChunk& patch);

  [[nodiscard]] static Entries dirty_chunks_of(DatasetState& dataset);
  [[nodiscard]] Entries all_dirty_chunks();

  // Returns the chunks that are to leave before `nbytes` more come. None is of the latest use.
  [[nodiscard]] Entries choose_to_evict(std::uint64_t nbytes);

  void remove_stored(const Entries& entries);
  void undo_uses_after(std::uint64_t use);
  void remove_dataset(Address dataset);
  void clear();

  // Keeps the number of idle datasets bounded. No reference to one may be in use.
  void forget_idle_datasets();

 private:
  std::unordered_map<Address, DatasetState> datasets_;
  std::map<Address, DatasetState*> busy_;  // It has at least those that are not idle.
  std::size_t budget_nbytes_ = 0;
  std::uint64_t dirty_nbytes_ = 0;
  std::uint64_t whole_nbytes_ = 0;  // So much has come whole since the last eviction.
  std::uint64_t latest_use_ = 0;
  Address newest_ = kNoAddress;  // The dataset that was added last.
  std::size_t next_sweep_ = 0;
};

}  // namespace slab
