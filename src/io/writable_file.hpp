// All that the library does to a disk. Tests wrap it, to fail or to crash at any call.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "io/disk_file.hpp"

namespace slab {

// Reads and writes are safe for many threads.
class WritableFile : public ByteSource {
 public:
  virtual void write(std::uint64_t offset, Bytes bytes) = 0;
  virtual void resize(std::uint64_t nbytes) = 0;

  // Makes all earlier writes and resizes durable.
  virtual void sync() = 0;

  virtual void lock(Lock kind) = 0;

  // Gives a nameless file its name, in one step or not at all. With `replaces` false, it fails as
  // "exists" if the name is taken.
  virtual void publish(bool replaces) = 0;
  virtual void sync_name() = 0;

  // A nameless file on the same file system.
  [[nodiscard]] virtual std::unique_ptr<WritableFile> make_scratch() const = 0;
};

// Under an exclusive lock.
std::unique_ptr<WritableFile> open_writable_file(const std::string& path, Locking locking);

// Nameless, until it is published at `path`, or where a symbolic link there leads. It has an
// exclusive lock, and the permissions of the file that it will replace, or of `model`.
std::unique_ptr<WritableFile> make_nameless_file(const std::string& path, Locking locking,
                                                 const std::optional<std::string>& model = {});

// None if there is no such file.
std::optional<FileId> id_of_path(const std::string& path);

}  // namespace slab
