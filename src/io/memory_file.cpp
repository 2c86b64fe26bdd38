#include "io/memory_file.hpp"

#include <algorithm>
#include <atomic>

namespace slab {
namespace {

class MemoryFile final : public ByteSource {
 public:
  MemoryFile(std::vector<Byte> bytes, FileId id) : bytes_(std::move(bytes)), id_(id) {}

  [[nodiscard]] FileId id() const override { return id_; }
  [[nodiscard]] std::uint64_t size() const override { return bytes_.size(); }
  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const override {
    const Bytes rest = Bytes(bytes_).subspan(std::min(offset, bytes_.size()));
    const std::size_t nbytes = std::min(rest.size(), out.size());
    std::ranges::copy(rest.first(nbytes), out.begin());
    return nbytes;
  }

 private:
  std::vector<Byte> bytes_;
  FileId id_;
};

}  // namespace

std::unique_ptr<ByteSource> make_memory_file(std::vector<Byte> bytes) {
  constexpr std::uint64_t kNoDevice = ~std::uint64_t{0};
  static std::atomic<std::uint64_t> made_count = 0;
  return std::make_unique<MemoryFile>(std::move(bytes), FileId{kNoDevice, ++made_count});
}

}  // namespace slab
