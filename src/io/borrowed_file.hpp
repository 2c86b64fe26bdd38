#pragma once

#include <sys/stat.h>

#include "io/byte_source.hpp"
#include "io/descriptor.hpp"

namespace slab {

// Reads a file through a descriptor that someone else closes. It never moves the descriptor's
// offset.
class BorrowedFile final : public ByteSource {
 public:
  explicit BorrowedFile(int descriptor)
      : descriptor_(descriptor), at_first_(descriptor_.status()) {}

  [[nodiscard]] FileId id() const override { return descriptor_.id(); }
  [[nodiscard]] std::uint64_t size() const override { return descriptor_.status().st_size; }
  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const override {
    return descriptor_.read_up_to(offset, out);
  }

  // Returns whether the descriptor now leads to another file, size or time of modification.
  [[nodiscard]] bool has_changed() const {
    const struct stat now = descriptor_.status();
    return now.st_dev != at_first_.st_dev || now.st_ino != at_first_.st_ino ||
           now.st_size != at_first_.st_size || now.st_mtim.tv_sec != at_first_.st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != at_first_.st_mtim.tv_nsec;
  }

 private:
  DescriptorView descriptor_;
  struct stat at_first_;
};

}  // namespace slab
