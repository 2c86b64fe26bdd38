// An open file, and the system calls on it with their errors turned into ours.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

#include "io/byte_source.hpp"

namespace slab {

enum class Locking : std::uint8_t {
  best_effort,  // The file is locked, unless the file system cannot do that.
  required,
  off,
};

enum class Lock : std::uint8_t { none, shared, exclusive };

// Fails as "I/O" with errno's message. `doing` completes "cannot ...".
[[noreturn]] void fail_system(std::string_view doing);

// Returns what open() does for `access`, which is O_RDONLY or O_RDWR. It never hangs on a named
// pipe, and it waits for the holder of a lease, such as a file server, to give way.
int open_existing(const std::string& path, int access);

FileStamp stamp_of(const struct stat& status);

// Returns none if there is no such file.
std::optional<FileId> id_of_path(const std::string& path);

// Fails as "locked", for a flock of this kind that was refused.
[[noreturn]] void fail_locked_out(Lock wanted);

// It borrows the descriptor, and does not close it.
class DescriptorView {
 public:
  explicit DescriptorView(int number) : number_(number) {}

  [[nodiscard]] int get() const { return number_; }
  [[nodiscard]] struct stat status() const;
  [[nodiscard]] FileId id() const;
  [[nodiscard]] FileStamp stamp() const;

  // It uses pread, and never a mapping: a mapped file that shrinks kills the process, and a reused
  // buffer is faster than faulting in a fresh mapping.
  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const;

  // Takes the flock that libhdf5 does, and never waits. Returns whether there is a lock now.
  bool lock(Lock kind, Locking locking) const;  // NOLINT(modernize-use-nodiscard): few care.

  // Does the same, but returns none where that fails as "locked".
  [[nodiscard]] std::optional<bool> try_lock(Lock kind, Locking locking) const;

  // Returns a path that leads to this very file, whatever has become of its names.
  [[nodiscard]] std::string own_path() const { return "/proc/self/fd/" + std::to_string(number_); }

  // Returns whether the kernel would grant a lease, which is F_RDLCK or F_WRLCK. It grants the
  // file's owner the first if nobody has the file open or mapped for writing, and the second if
  // this is the only open. The probe changes which signal this open raises.
  [[nodiscard]] bool can_take_lease(int kind) const;

 private:
  int number_;
};

// It owns the descriptor.
class Descriptor : public DescriptorView {
 public:
  // Takes what open() returned, and fails unless that is a regular file.
  explicit Descriptor(int opened);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();
};

}  // namespace slab
