#pragma once

#include <compare>
#include <cstdint>
#include <span>

#include "base/arithmetic.hpp"
#include "base/bytes.hpp"
#include "base/function_ref.hpp"
#include "io/byte_range.hpp"

namespace slab {

class FileWatch;

// Tells files apart, whatever their paths.
struct FileId {
  // This bit is set in the device of a file that lies on a server or in memory.
  static constexpr std::uint64_t kOffDisk = std::uint64_t{1} << 63;

  std::uint64_t device = 0;
  std::uint64_t inode = 0;

  [[nodiscard]] bool is_on_disk() const { return (device & kOffDisk) == 0; }
  auto operator<=>(const FileId&) const = default;
};

// Tells the states of a file apart. Times are in nanoseconds since 1970.
struct FileStamp {
  FileId id;
  std::uint64_t nbytes;
  std::int64_t modified_at;
  std::int64_t changed_at;  // No program can set this time back.

  bool operator==(const FileStamp&) const = default;
};

// Says how a source is best asked for its bytes. The defaults suit a local file.
struct SourceProfile {
  // Reading through a gap of this size costs about as much as another request. For a system call it
  // is less where those are cheap, and more where the kernel guards against speculation.
  std::uint64_t max_gap_nbytes = 8 * kKiB;

  // A read of this size stays in the second-level cache until its bytes have been used.
  std::uint64_t max_joined_nbytes = 256 * kKiB;

  // Up to this many requests are made one after another. Listing them first would cost more.
  std::size_t max_serial_requests = 16;

  // A source whose requests are round trips to a server splits a longer range than this. It is 0
  // for any other.
  std::uint64_t max_request_nbytes = 0;

  // Each request is costly, though the source cannot have many under way for one thread.
  bool is_slow = false;

  // The source keeps what it has lately read in pieces up to this size, so nobody else need.
  std::uint64_t max_kept_nbytes = 0;

  [[nodiscard]] bool is_remote() const { return max_request_nbytes != 0; }
};

// What a source has asked of a server.
struct Traffic {
  std::uint64_t request_count = 0;
  std::uint64_t nbytes = 0;
};

// Fills `out`, which has the size of a certain range, with that range's bytes. It fails as
// ByteSource::read() would for that range.
using RangeFiller = FunctionRef<void(MutableBytes out)>;

// Random access to the bytes of a file. Everything that the library reads comes through this
// interface, so tests can count reads or make them fail. Any number of threads may call it at once.
class ByteSource {
 public:
  ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  [[nodiscard]] virtual FileId id() const = 0;

  // Returns the size now; another process may change it.
  [[nodiscard]] virtual std::uint64_t size() const = 0;

  // Returns null unless the bytes are just those of a file on disk.
  [[nodiscard]] virtual const FileWatch* watch() const { return nullptr; }

  [[nodiscard]] virtual SourceProfile profile() const { return {}; }

  [[nodiscard]] virtual Traffic traffic() const { return {}; }

  // Returns how many bytes it read, which is fewer than asked only at the end of the file.
  [[nodiscard]] virtual std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const = 0;

  // Fills `out`, or fails as "truncated".
  void read(std::uint64_t offset, MutableBytes out) const;

  // Calls on_ready(i, fill) once for each of the ranges, on this thread and in any order, as soon
  // as ranges[i] can be had. `fill` is valid during that call, which may read from this source too.
  // If the call throws, the ranges that are left are given up.
  //
  // The caller so picks the memory at the last moment, and can use the same for every range. A
  // source with slow requests may have many under way; by default, `fill` does the reading.
  using OnReady = FunctionRef<void(std::size_t i, RangeFiller fill)>;
  virtual void read_many(std::span<const ByteRange> ranges, OnReady on_ready) const;
};

}  // namespace slab
