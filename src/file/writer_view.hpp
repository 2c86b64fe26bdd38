// What reading needs to know of a file that this process is writing. write/ implements it.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "format/dataset/dataset_header.hpp"

namespace slab {

class File;
struct Object;

// A dirty chunk has been written, and not yet encoded and stored.
struct DirtyChunk {
  Buffer elements;         // These are all of the chunk's, in the file's type.
  ChunkLocation old;       // The stored chunk that this one replaces, if any, lies here.
  std::uint64_t last_use;  // The write cache numbers its uses.
};

// Describes a dataset with the changes that the file's bytes do not show yet.
struct PendingDataset {
  struct RowMajor {
    using is_transparent = void;
    bool operator()(Coordinates a, Coordinates b) const {
      return std::ranges::lexicographical_compare(a, b);
    }
  };
  using DirtyChunks = std::map<std::vector<Index>, DirtyChunk, RowMajor>;

  std::shared_ptr<DatasetHeader> header;
  DirtyChunks dirty{};
};

// Hold the lock to call anything but lock(), the counts and writes_to().
class WriterView {
 public:
  using Lock = std::unique_lock<std::recursive_mutex>;

  WriterView() = default;
  WriterView(const WriterView&) = delete;
  WriterView& operator=(const WriterView&) = delete;
  virtual ~WriterView() = default;

  // Fails as "stale" in a forked child.
  [[nodiscard]] virtual Lock lock() = 0;

  // These two bracket a call of the user's through `file`, about `object` unless that is null. The
  // first fails if the call may not go ahead, and may release the lock to wait for a transaction.
  virtual void begin_call(const File& file, const Object* object, bool writes, Lock& lock) = 0;
  virtual void end_call() noexcept = 0;

  // Makes bytes() show all that libhdf5 has been told. Dirty chunks stay in memory.
  virtual void flush_structure() = 0;
  // Stores all dirty chunks, for a read that goes by the file's bytes alone.
  virtual void store_all_for_reading() = 0;
  [[nodiscard]] virtual std::shared_ptr<const ByteSource> bytes() const = 0;

  // The result is valid until the next call of the user's begins.
  [[nodiscard]] virtual const PendingDataset& pending(const Object& dataset) = 0;

  // This grows whenever the bytes may have changed.
  [[nodiscard]] virtual std::uint64_t edit_count() const = 0;
  // This grows with each call that may write, even if that only touches a dirty chunk.
  [[nodiscard]] virtual std::uint64_t write_call_count() const = 0;
  // This grows with each object that is deleted or rolled back.
  [[nodiscard]] virtual std::uint64_t death_count() const = 0;
  // Counts the writable opens. After the last, the writer only serves the handles that remain.
  [[nodiscard]] virtual int open_count() const = 0;

  [[nodiscard]] virtual bool writes_to(const std::string& path) const = 0;
};

}  // namespace slab
