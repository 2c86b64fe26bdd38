// Tells whether a file has changed. Its stamp alone misses a change within the clock's tick of the
// last one, and a write through a shared mapping to a page that is dirty already.
#pragma once

#include <sys/stat.h>

#include <atomic>
#include <chrono>
#include <filesystem>
#include <optional>

#include "io/descriptor.hpp"

namespace slab {

// It is safe for many threads.
class FileWatch {
 public:
  // Some file systems keep whole seconds, and so it may take two for a change to show.
  enum class Patience : std::uint8_t { milliseconds, seconds };

  // It borrows the descriptor, which is open for reading alone.
  explicit FileWatch(int descriptor) : descriptor_(descriptor), at_open_(now()) {}

  [[nodiscard]] DescriptorView file() const { return DescriptorView(descriptor_); }
  [[nodiscard]] const struct stat& at_open() const { return at_open_; }
  [[nodiscard]] struct stat now() const;
  [[nodiscard]] bool has_first_stamp() const { return stamp_of(now()) == stamp_of(at_open_); }

  // Sees to it that any later change gives the file another stamp, and returns the present one.
  // Returns none if that cannot be done.
  [[nodiscard]] std::optional<FileStamp> settle(Patience patience) const;

  // Returns the name that the file has now, wherever it was moved. It leads elsewhere if there is
  // none.
  [[nodiscard]] std::filesystem::path whereabouts() const;

 private:
  int descriptor_;
  struct stat at_open_;
  std::chrono::steady_clock::time_point opened_at_ = std::chrono::steady_clock::now();

  // This is the `changed_at` of the latest stamp that was settled.
  mutable std::atomic<std::int64_t> settled_change_ = -1;
};

// Returns whether the file lies on a file system that is known to be this machine's alone.
bool is_on_local_file_system(DescriptorView file);

// Reads the clock that stamps such files, in nanoseconds since 1970. It moves in ticks.
std::int64_t file_clock_now();

// Returns once a change to such a file would give it another stamp than this.
void outwait_tick_of(const FileStamp& stamp);

}  // namespace slab
