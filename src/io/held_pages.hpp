#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "base/arithmetic.hpp"
#include "base/function_ref.hpp"
#include "io/writable_file.hpp"

namespace slab {

// Writes over a file's committed bytes, held back until the next commit: in memory up to a budget,
// and beyond that in a scratch file. Reads and writes are safe for many threads.
class HeldPages {
 public:
  static constexpr std::size_t kMemoryNbytes = 32 * kMiB;

  // Borrows the file.
  explicit HeldPages(const WritableFile& file) : file_(file) {}

  // The range lies within the first `committed_nbytes` of the file.
  void write(std::uint64_t offset, Bytes bytes, std::uint64_t committed_nbytes);

  // Overwrites the parts of `bytes`, which were read from `offset`, that are held.
  void overlay(std::uint64_t offset, MutableBytes bytes) const;

  // In ascending order.
  void for_each(FunctionRef<void(std::uint64_t offset, Bytes)> visit) const;

  void clear();

 private:
  static constexpr std::size_t kPageNbytes = 4 * kKiB;
  static constexpr std::size_t kMaxRunNbytes = 1 * kMiB;

  // Whole pages that one write reached first. The file's last one may be short.
  struct Run {
    std::size_t nbytes;
    mutable Buffer memory;  // Empty if it was spilled.
    std::uint64_t spilled_at;
  };
  using Runs = std::map<std::uint64_t, Run>;  // By offset.

  struct Range {
    std::uint64_t begin;
    std::uint64_t end;
  };

  // The first that ends past `offset`.
  [[nodiscard]] Runs::const_iterator first_reaching(std::uint64_t offset) const;

  // It holds the file's bytes, except in the part that is about to be written.
  Run new_run(const Range& whole, const Range& written);

  void write_run(const Run& run, std::size_t within, Bytes bytes);
  void read_run(const Run& run, std::size_t within, MutableBytes out) const;

  const WritableFile& file_;
  std::size_t memory_left_ = kMemoryNbytes;
  mutable std::mutex mutex_;
  Runs runs_;
  std::unique_ptr<WritableFile> scratch_;
  std::uint64_t scratch_nbytes_ = 0;
};

}  // namespace slab
