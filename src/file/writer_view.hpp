// What reading needs to know of a file that this process is writing. write/ implements it.
#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "file/inspector.hpp"
#include "file/pending_dataset.hpp"

namespace slab {

class File;
struct Object;

// Says what a call does with a file, and so how far the bytes must show the writer's changes. It
// takes a flush of libhdf5 to make them, which costs as much as several small changes.
enum class Purpose : std::uint8_t {
  read,         // They must show all.
  read_object,  // They must show all to the call's own object. Its call can have no callback.
  inquire,      // The call uses only what follows the writer by itself, such as Object::open().
  write,        // The bytes may lag until File::follow_writer().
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
  virtual void begin_call(const File& file, const Object* object, Purpose purpose, Lock& lock) = 0;
  virtual void end_call() noexcept = 0;

  // Makes bytes() show all that libhdf5 has been told. Dirty chunks stay in memory.
  virtual void flush_structure() = 0;
  // Stores dirty chunks, for a read that goes by the file's bytes alone: all, or one dataset's.
  virtual void store_all_for_reading() = 0;
  virtual void store_for_reading(Address dataset) = 0;
  [[nodiscard]] virtual std::shared_ptr<const ByteSource> bytes() const = 0;

  // Returns whether the object's own structures cannot be parsed before a flush. If they can, they
  // are as they were at flushed_at(), which is an edit count. What objects share, which is the
  // global heap and committed types, can be parsed unless the bytes are mixed.
  [[nodiscard]] virtual bool needs_flush_for(Address object) const = 0;
  [[nodiscard]] virtual bool has_mixed_bytes() const = 0;
  [[nodiscard]] virtual std::uint64_t flushed_at() const = 0;

  // Puts a question about the object to libhdf5, if that saves a flush. Returns whether it has been
  // answered.
  [[nodiscard]] virtual bool try_asking(Address object, FunctionRef<void(Inspector&)> question) = 0;

  // The results are valid until the next call of the user's begins. The second seldom needs a
  // flush, but the addresses in its layout may be out of date.
  [[nodiscard]] virtual const PendingDataset& pending(const Object& dataset) = 0;
  [[nodiscard]] virtual const DatasetHeader& known_header(const Object& dataset) = 0;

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
