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
  static constexpr std::size_t kPageNbytes = 16 * kKiB;

  // Borrows the file.
  HeldPages(const WritableFile& file, std::size_t memory_nbytes) : file_(file), memory_nbytes_(memory_nbytes) {}

  // The range lies within the first `committed_nbytes` of the file.
  void write(std::uint64_t offset, Bytes bytes, std::uint64_t committed_nbytes);

  // Overwrites the parts of `bytes`, which were read from `offset`, that are held.
  void overlay(std::uint64_t offset, MutableBytes bytes) const;

  // In ascending order.
  void for_each(FunctionRef<void(std::uint64_t offset, Bytes)> visit) const;

  void clear();

 private:
  struct Page {
    std::size_t nbytes;  // The file's last one may be short.
    Buffer memory;       // Empty if it was spilled.
    std::uint64_t spilled_at;
  };

  Page new_page(Buffer content);
  void read_page(const Page& page, std::size_t within, MutableBytes out) const;

  const WritableFile& file_;
  std::size_t memory_nbytes_;
  mutable std::mutex mutex_;
  std::map<std::uint64_t, Page> pages_;  // By offset.
  std::unique_ptr<WritableFile> scratch_;
  std::uint64_t scratch_nbytes_ = 0;
};

}  // namespace slab
