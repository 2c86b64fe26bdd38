#pragma once

#include <compare>
#include <cstdint>

#include "base/bytes.hpp"

namespace slab {

class FileWatch;

// Tells files apart, whatever their paths.
struct FileId {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;

  auto operator<=>(const FileId&) const = default;
};

// Tells the states of a file apart. Times are in nanoseconds since 1970.
struct FileStamp {
  FileId id;
  std::uint64_t nbytes;
  std::int64_t modified_at;
  std::int64_t changed_at;  // Unlike the other, no program can set it back.

  bool operator==(const FileStamp&) const = default;
};

// Random access to the bytes of a file. Everything that the library reads comes through this
// interface, so tests can count reads or make them fail. Safe for many threads.
class ByteSource {
 public:
  ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  [[nodiscard]] virtual FileId id() const = 0;

  // The size now; another process may change it.
  [[nodiscard]] virtual std::uint64_t size() const = 0;

  // Null unless the bytes are just those of a file on disk.
  [[nodiscard]] virtual const FileWatch* watch() const { return nullptr; }

  // Returns how many bytes it read, which is fewer than asked only at the end of the file.
  [[nodiscard]] virtual std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const = 0;

  // Fills `out`, or fails as "truncated".
  void read(std::uint64_t offset, MutableBytes out) const;
};

}  // namespace slab
