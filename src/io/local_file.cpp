#include "io/local_file.hpp"

#include <fcntl.h>

#include <cstdlib>
#include <string_view>

#include "io/file_watch.hpp"

namespace slab {
namespace {

class LocalFile final : public ByteSource {
 public:
  explicit LocalFile(std::unique_ptr<Descriptor> descriptor)
      : descriptor_(std::move(descriptor)), watch_(descriptor_->get()) {}

  [[nodiscard]] FileId id() const override { return stamp_of(watch_.at_open()).id; }
  [[nodiscard]] std::uint64_t size() const override { return descriptor_->status().st_size; }
  [[nodiscard]] const FileWatch* watch() const override { return &watch_; }
  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const override {
    return descriptor_->read_up_to(offset, out);
  }

 private:
  std::unique_ptr<Descriptor> descriptor_;
  FileWatch watch_;
};

}  // namespace

Locking locking_from_environment() {
  const char* setting = std::getenv("HDF5_USE_FILE_LOCKING");
  const std::string_view value = setting != nullptr ? setting : "";
  if (value == "FALSE" || value == "0") return Locking::off;
  if (value == "TRUE" || value == "1") return Locking::required;
  return Locking::best_effort;
}

std::unique_ptr<ByteSource> local_file_on(std::unique_ptr<Descriptor> descriptor) {
  return std::make_unique<LocalFile>(std::move(descriptor));
}

std::unique_ptr<ByteSource> open_local_file(const std::string& path) {
  return local_file_on(std::make_unique<Descriptor>(open_existing(path, O_RDONLY)));
}

}  // namespace slab
