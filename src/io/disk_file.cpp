#include "io/disk_file.hpp"

#include <fcntl.h>

#include <cstdlib>
#include <string_view>

#include "io/descriptor.hpp"

namespace slab {
namespace {

class DiskFile final : public ByteSource {
 public:
  DiskFile(const std::string& path, Locking locking) : descriptor_(open_existing(path, O_RDONLY)) {
    descriptor_.lock(Lock::shared, locking);
    first_stamp_ = descriptor_.stamp();
  }

  [[nodiscard]] FileId id() const override { return first_stamp_.id; }
  [[nodiscard]] std::uint64_t size() const override { return descriptor_.status().st_size; }
  [[nodiscard]] std::optional<FileStamp> stamp() const override {
    return descriptor_.stamp() == first_stamp_ ? std::optional(first_stamp_) : std::nullopt;
  }
  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const override {
    return descriptor_.read_up_to(offset, out);
  }

 private:
  Descriptor descriptor_;
  FileStamp first_stamp_{};
};

}  // namespace

Locking locking_from_environment() {
  const char* setting = std::getenv("HDF5_USE_FILE_LOCKING");
  const std::string_view value = setting != nullptr ? setting : "";
  if (value == "FALSE" || value == "0") return Locking::off;
  if (value == "TRUE" || value == "1") return Locking::required;
  return Locking::best_effort;
}

std::unique_ptr<ByteSource> open_disk_file(const std::string& path, Locking locking) {
  return std::make_unique<DiskFile>(path, locking);
}

}  // namespace slab
