// The parser and the engine: the input is a whole file.

#include <algorithm>

#include "capi/common/handles.hpp"
#include "fuzz/explore.hpp"

namespace {

class MemoryFile final : public slab::ByteSource {
 public:
  explicit MemoryFile(slab::Bytes bytes) : bytes_(bytes) {}

  [[nodiscard]] slab::FileId id() const override { return {}; }
  [[nodiscard]] std::uint64_t size() const override { return bytes_.size(); }
  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset,
                                       slab::MutableBytes out) const override {
    const slab::Bytes rest = bytes_.subspan(std::min(offset, bytes_.size()));
    return std::ranges::copy(rest.first(std::min(rest.size(), out.size())), out.begin()).out -
           out.begin();
  }

 private:
  slab::Bytes bytes_;
};

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t nbytes) {
  const slab::FileOptions options{
      .other_files = slab::OtherFiles::none,
      .limits = {.chunk_nbytes = 16 * slab::kMiB, .expansion_nbytes = 16 * slab::kMiB}};
  test::explore([&] {
    try {
      return h5slab::File(new h5slab_file{std::make_shared<slab::File>(
          "/input", std::make_unique<MemoryFile>(slab::Bytes(data, nbytes)), options)});
    } catch (const slab::Error& error) {
      throw h5slab::Error(static_cast<h5slab_status>(error.cause()), error.what());
    }
  });
  return 0;
}
