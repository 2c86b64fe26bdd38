#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/parallel.hpp"
#include "write/session/chunk_store.hpp"

namespace slab {

// libhdf5 stores one chunk at a time. Threads that take turns at that spend longer in waking each
// other, and in fetching its data from each other's caches, than a small chunk takes to store. So
// helpers only encode those, and relay them to the thread that made this.
class ChunkRelay {
 public:
  explicit ChunkRelay(ChunkStore& chunks) : chunks_(chunks) {}

  // Does as the function of this name does. When it returns, all chunks have been stored.
  template <class Local, class Work>
  void for_each_task(std::size_t count, int threads, const Work& work) {
    std::atomic<std::size_t> next = 0;
    set_attended(true);
    const auto take_part = [&](Worker& worker) {
      const auto leave = [](ChunkRelay* relay) { relay->set_attended(false); };
      const std::unique_ptr<ChunkRelay, decltype(leave)> caller(
          worker.number() == 0 ? this : nullptr, leave);
      Local local;
      worker.take_numbered_tasks(
          next, count, [&](std::size_t i) { work(i, local); }, /*may_give_way=*/false);
    };
    run_workers(threads, take_part, [this] { store_waiting(); });
    store_waiting();
  }

  // Does as ChunkStore::store() does, though a helper's chunk may be stored only later.
  void store(DatasetState& dataset, Coordinates chunk, const ChunkLocation& old, Bytes elements,
             CodecScratch& scratch);

 private:
  struct Waiting {
    DatasetState* dataset;
    std::vector<Index> chunk;
    ChunkLocation old;
    std::uint32_t skipped_filters;
    ByteRange bytes;  // They lie in the batch.
  };

  struct Batch {
    std::vector<Waiting> chunks;
    std::vector<Byte> bytes;

    [[nodiscard]] bool is_full() const;
  };

  void set_attended(bool is_attended);
  void store_waiting();

  ChunkStore& chunks_;
  std::thread::id caller_ = std::this_thread::get_id();
  Batch storing_;

  std::mutex mutex_;
  std::condition_variable has_room_;
  Batch waiting_;
  bool is_attended_ = false;  // Helpers wait for room only while the caller is there to make some.
};

}  // namespace slab
