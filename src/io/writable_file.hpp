// All that the library does to a disk goes through here. Tests wrap it, to fail or to crash at any
// call.
#pragma once

#include <memory>

#include "io/local_file.hpp"

namespace slab {

// The values are those of h5slab_durability. Only the first has syncs.
enum class Durability : std::uint8_t { disk, process };

// Reads and writes are safe for many threads.
class WritableFile : public ByteSource {
 public:
  virtual void write(std::uint64_t offset, Bytes bytes) = 0;
  virtual void resize(std::uint64_t nbytes) = 0;

  // Makes a range within the file read as zeros, and gives its space back where that can be done.
  virtual void erase(std::uint64_t offset, std::uint64_t nbytes) = 0;

  // Takes the space for a range within the file, so that writing it cannot find the disk full.
  // Returns an offset, at or past the range's end, up to which the file has its space.
  virtual std::uint64_t reserve(std::uint64_t offset, std::uint64_t nbytes) = 0;

  // Makes all earlier writes and resizes durable.
  virtual void sync() = 0;

  // This hint tells whether writing to the disk early would shorten a later sync.
  virtual void expect(Durability /*durability*/) {}

  // These bracket the part of a commit that overwrites committed bytes or cuts them off, while the
  // file has the mark. The first keeps those bytes for the file's readers, and may be repeated.
  virtual void before_overwrite(std::span<const ByteRange> /*ascending*/,
                                std::uint64_t /*new_nbytes*/) {}
  virtual void after_overwrite() {}

  // Tells of the readers that the latest write came upon.
  [[nodiscard]] virtual bool has_readers() const { return false; }

  // Skips a hole: the bytes from `offset` up to the result are zeros.
  [[nodiscard]] virtual std::uint64_t next_data(std::uint64_t offset) const = 0;

  // The time is in nanoseconds since 1970.
  [[nodiscard]] virtual std::int64_t modified_at() const = 0;

  // Says whom an exclusive lock keeps out. That is fewer where the file system has no locks, or
  // they are turned off.
  enum class Exclusion : std::uint8_t { nobody, writers_on_this_machine, everybody };

  virtual void lock(Lock kind) = 0;
  [[nodiscard]] virtual Exclusion exclusion() const = 0;
  [[nodiscard]] bool is_locked() const { return exclusion() == Exclusion::everybody; }

  // Makes a nameless file under an exclusive lock, which may take this one's name or lend it its
  // bytes. It borrows this one until then.
  [[nodiscard]] virtual std::unique_ptr<WritableFile> make_replacement() const = 0;

  // A replacement may take the old file's name only if nobody could tell the two apart afterwards.
  [[nodiscard]] virtual bool may_publish() const = 0;

  // Gives a nameless file its name, in one step or not at all. A new file fails as "exists" if the
  // name is taken. A replacement returns false if it may not or cannot have it.
  [[nodiscard]] virtual bool publish() = 0;
  virtual void sync_name() = 0;

  // Makes a nameless file, on the same file system if the folder can be written to.
  [[nodiscard]] virtual std::unique_ptr<WritableFile> make_scratch() const = 0;
};

}  // namespace slab
